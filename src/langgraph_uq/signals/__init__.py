"""Estimators, one a file. A signal measures and explains; the critic weighs, and the policy decides."""

from langgraph_uq.signals.action import Action
from langgraph_uq.signals.base import Reading, Signal
from langgraph_uq.signals.grounding import Grounding
from langgraph_uq.signals.logprobs import Logprobs
from langgraph_uq.signals.observation import Observation
from langgraph_uq.signals.repetition import Repetition
from langgraph_uq.signals.statements import Statements
from langgraph_uq.signals.validity import Validity

__all__ = ["BUILT_IN", "Reading", "Signal"]

BUILT_IN: tuple[Signal, ...] = (
    Action(),
    Validity(),
    Grounding(),
    Statements(),
    Repetition(),
    Observation(),
    Logprobs(),
)
