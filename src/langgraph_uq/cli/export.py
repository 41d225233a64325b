"""`langgraph-uq export`."""

from pathlib import Path
from typing import Annotated

import typer

from langgraph_uq.cli import options, output
from langgraph_uq.draft import DEFAULT_DRAFT
from langgraph_uq.draft.settings import Precision


def export(
    model: Annotated[str, typer.Argument(help="A Llama or Qwen model: a hub name or a folder.")] = DEFAULT_DRAFT,
    folder: Annotated[Path | None, typer.Option("--output", "-o", help="A new folder; the cache by default.")] = None,
    revision: Annotated[str | None, typer.Option(help="A branch, tag or commit on the hub.")] = None,
    precision: Annotated[Precision, typer.Option(help="int8 for a CPU, float16 for CUDA.")] = "int8",
    as_json: options.AsJson = False,
) -> None:
    """Export a draft model to ONNX, and print the folder to pass as draft=."""
    from langgraph_uq.draft.export import export as export_model

    exported = export_model(model, revision=revision, output=folder, precision=precision)
    if as_json:
        described = {key: getattr(exported, key) for key in ("name", "digest", "precision", "int8")}
        output.print_json({"folder": str(exported.folder), **described})
    else:
        print(exported.folder)
