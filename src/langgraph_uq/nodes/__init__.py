"""The gate in a graph. `UQMiddleware` is imported apart, since it needs the `agents` extra."""

from langgraph_uq.nodes.acting import ClarifyNode, EscalateNode, ReplanNode
from langgraph_uq.nodes.best_of_n import BestOfN
from langgraph_uq.nodes.gate import add_uncertainty_gate
from langgraph_uq.nodes.handoff import hand_off
from langgraph_uq.nodes.repair import repair_history
from langgraph_uq.nodes.router import route_on_uncertainty
from langgraph_uq.nodes.scoring import UQNode
from langgraph_uq.nodes.verdict import UQState
from langgraph_uq.nodes.writing import as_brief

__all__ = [
    "BestOfN",
    "ClarifyNode",
    "EscalateNode",
    "ReplanNode",
    "UQNode",
    "UQState",
    "add_uncertainty_gate",
    "as_brief",
    "hand_off",
    "repair_history",
    "route_on_uncertainty",
]
