"""Arguments that several commands share."""

import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from langgraph_uq.errors import InputError
from langgraph_uq.monitor import Monitor
from langgraph_uq.traces import Run, read_runs
from langgraph_uq.traces.files import expand
from langgraph_uq.training.folds import Split

RunFiles = Annotated[list[Path], typer.Argument(metavar="RUNS...", help="Run files or folders; - is standard input.")]
CalibrationFile = Annotated[Path | None, typer.Option("--calibration", metavar="FILE", help="A file that fit wrote.")]
DraftName = Annotated[str | None, typer.Option("--draft", metavar="MODEL", help="A hub name or a folder.")]
MonitorPath = Annotated[str | None, typer.Option("--monitor", metavar="MODULE:ATTR", help="Your own Monitor.")]
RelatedFiles = Annotated[
    list[Path] | None, typer.Option("--related", metavar="FILE", help="A like agent's calibration, as a prior.")
]
SplitBy = Annotated[Split, typer.Option(help="How runs are held out.")]
AgentName = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Only this agent's runs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def load_runs(files: list[Path], *, agent: str | None = None, task_prefix: str = "") -> list[Run]:
    runs = read_runs(files)
    chosen = [run for run in runs if agent in (None, run.agent) and (run.task or "").startswith(task_prefix)]
    if not chosen:
        agents = ", ".join(sorted({run.agent for run in runs if run.agent})[:20]) or "not named"
        cause = f"no run is of that agent and task; the agents are {agents}" if runs else "there are no runs to read"
        raise InputError(f"{', '.join(map(str, files))}: {cause}")
    return chosen


def refuse_to_replace(target: Path, what: str, inputs: Sequence[Path]) -> None:
    if target.is_dir() or any(target.resolve() == path.resolve() for given in inputs for path in expand(given)):
        raise InputError(f"{target}: the {what} needs a file of its own, apart from the runs")


def load_monitor(path: str | None, calibration: Path | None, draft: str | None) -> Monitor:
    """`--calibration` and `--draft` replace those of the user's own monitor."""
    if path is None:
        return Monitor(calibration=calibration, draft=draft)
    module, _, attribute = path.rpartition(":")
    if not module or not attribute:
        raise InputError(f"--monitor takes module:attr, got {path!r}")
    sys.path.insert(0, os.getcwd())
    try:
        monitor = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(f"--monitor {path}: {type(error).__name__}: {error}") from None
    if not isinstance(monitor, Monitor):
        raise InputError(f"--monitor {path}: expected a Monitor, got {type(monitor).__name__}")
    return monitor._changed(calibration=calibration, draft=draft)
