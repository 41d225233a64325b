"""`langgraph-uq export`."""

from pathlib import Path
from typing import Annotated

import typer

from langgraph_uq.cli import options, output
from langgraph_uq.draft import DEFAULT_DRAFT


def export(
    model: Annotated[str, typer.Argument(help="A Llama-family model: a hub name or a folder.")] = DEFAULT_DRAFT,
    folder: Annotated[Path | None, typer.Option("--output", "-o", help="A new folder; the cache by default.")] = None,
    revision: Annotated[str | None, typer.Option(help="A branch, tag or commit on the hub.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Export a draft model to ONNX, and print the folder to pass as draft=."""
    from langgraph_uq.draft.export import export as export_model

    exported = export_model(model, revision=revision, output=folder)
    if as_json:
        output.print_json({"folder": str(exported.folder), "name": exported.name, "digest": exported.digest})
    else:
        print(exported.folder)
