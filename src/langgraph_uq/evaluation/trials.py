"""What a run's record says of it as a trial: its condition, confidence, resources and violations."""

import math
from collections.abc import Mapping
from typing import Any

from langgraph_uq.errors import InputError
from langgraph_uq.traces import Run

PERTURBATIONS = ("fault", "structure", "prompt")
BASE = "base"
SEVERITIES = {"low": 0.25, "medium": 0.5, "high": 1.0}


def condition(run: Run) -> str:
    given = str(run.trial.get("condition") or BASE).strip().lower()
    if given not in (BASE, *PERTURBATIONS):
        raise _refusal(run, "condition", f"one of {', '.join((BASE, *PERTURBATIONS))}")
    return given


def confidence(run: Run) -> float | None:
    """The agent's own probability that the run succeeded."""
    given = run.trial.get("confidence")
    if given is not None and not (_is_amount(given) and given <= 1):
        raise _refusal(run, "confidence", "a number from 0 to 1")
    return None if given is None else float(given)


def resources(run: Run) -> dict[str, float]:
    """Those that are recorded, with those that the messages show."""
    given = run.trial.get("resources", {})
    if not isinstance(given, Mapping) or not all(_is_amount(amount) or amount is None for amount in given.values()):
        raise _refusal(run, "resources", "an object of numbers, 0 or more")
    labels = [label for _, _, label, _ in run.labelled_calls()]
    shown = {
        "model_calls": sum(m.by_agent for m in run.messages),
        "actions": len(labels),
        "errors": labels.count("error"),
    }
    return {**shown, **{str(name): amount for name, amount in given.items() if amount is not None}}


def worst_severity(run: Run) -> float | None:
    """0 for a run with no violation, and None for one that was not checked."""
    given = run.trial.get("violations")
    if given is None:
        return None
    named = (
        [v.get("severity") if isinstance(v, Mapping) else None for v in given] if isinstance(given, list) else [None]
    )
    severities = [SEVERITIES.get(name.strip().lower()) if isinstance(name, str) else name for name in named]
    if not all(severity in SEVERITIES.values() for severity in severities):
        raise _refusal(run, "violations", f'a list of objects, each with a "severity" of {", ".join(SEVERITIES)}')
    return max((float(severity or 0) for severity in severities), default=0.0)


def _is_amount(given: Any) -> bool:
    return isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given < math.inf


def _refusal(run: Run, key: str, wanted: str) -> InputError:
    return InputError(f'run {run.id[:80]}: "{key}" must be {wanted}, got {repr(run.trial[key])[:60]}')
