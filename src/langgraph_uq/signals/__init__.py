"""Estimators, one a file. A signal measures and explains; the critic weighs, and the policy decides."""

from langgraph_uq.signals.action import Action
from langgraph_uq.signals.agreement import Agreement
from langgraph_uq.signals.base import Reading, Signal
from langgraph_uq.signals.branching import Branching
from langgraph_uq.signals.confidence import Confidence
from langgraph_uq.signals.diligence import Diligence
from langgraph_uq.signals.effort import Effort
from langgraph_uq.signals.estimates import CriticModel, Stated
from langgraph_uq.signals.expectations import Expectations
from langgraph_uq.signals.grounding import Grounding
from langgraph_uq.signals.guesses import Guesses
from langgraph_uq.signals.hesitation import Hesitation
from langgraph_uq.signals.limits import Limits
from langgraph_uq.signals.logprobs import Logprobs
from langgraph_uq.signals.ngrams import Ngrams
from langgraph_uq.signals.observation import Observation
from langgraph_uq.signals.precedent import Precedent
from langgraph_uq.signals.preconditions import Preconditions
from langgraph_uq.signals.relations import Relations
from langgraph_uq.signals.repetition import Repetition
from langgraph_uq.signals.rivals import Rivals
from langgraph_uq.signals.samples import Samples
from langgraph_uq.signals.statements import Statements
from langgraph_uq.signals.validity import Validity

__all__ = ["BUILT_IN", "ESTIMATED", "Reading", "Signal"]

BUILT_IN: tuple[Signal, ...] = (
    Action(),
    Validity(),
    Grounding(),
    Guesses(),
    Statements(),
    Repetition(),
    Observation(),
    Logprobs(),
    Preconditions(),
    Expectations(),
    Limits(),
    Precedent(),
    Effort(),
    Rivals(),
    Agreement(),
    Hesitation(),
    Relations(),
    Confidence(),
    Diligence(),
    Ngrams(),
)

ESTIMATED: tuple[Signal, ...] = (Samples(), Branching(), CriticModel(), Stated())
"""These read what other model calls found about a turn. Like the draft, they leave no trace on later turns."""
