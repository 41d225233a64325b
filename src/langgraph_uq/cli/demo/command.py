"""`langgraph-uq demo`."""

import os
from typing import Annotated

import typer

from langgraph_uq.draft import DEFAULT_DRAFT


def demo(
    draft: Annotated[str, typer.Option(metavar="MODEL", help="A hub name or a folder.")] = DEFAULT_DRAFT,
    no_draft: Annotated[bool, typer.Option("--no-draft", help="Download nothing.")] = False,
) -> None:
    """Watch a support agent with and without the gate. With OPENAI_API_KEY, chat with a live one."""
    from langgraph_uq.cli.demo import story

    chosen = None if no_draft else draft
    if os.environ.get("OPENAI_API_KEY"):
        story.live_chat(chosen)
    else:
        story.scripted_comparison(chosen)
