"""The `langgraph-uq` command."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from langgraph_uq.cli.audit import audit
from langgraph_uq.cli.demo.command import demo
from langgraph_uq.cli.distill import distill
from langgraph_uq.cli.evaluate import evaluate
from langgraph_uq.cli.export import export
from langgraph_uq.cli.fit import fit
from langgraph_uq.cli.output import printable
from langgraph_uq.cli.reliability import reliability
from langgraph_uq.cli.rules import rules
from langgraph_uq.cli.score import score
from langgraph_uq.cli.serve import serve
from langgraph_uq.errors import DraftError, InputError, MissingExtraError

app = typer.Typer(
    help="Score a LangGraph agent's tool calls before they run.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, score, fit, rules, evaluate, reliability, audit, export, distill, serve):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("langgraph-uq"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"warning: {printable(record.getMessage())}"


def main() -> None:
    warnings = logging.StreamHandler()
    warnings.setFormatter(_Printable())
    logging.getLogger("langgraph_uq").addHandler(warnings)
    # A narrow encoding, as in a redirected Windows console, must not end the run.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    try:
        app(prog_name="langgraph-uq")
    except (InputError, DraftError, MissingExtraError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
