"""The gate in a graph. `UQMiddleware` is imported apart, since it needs the `agents` extra."""

from langgraph_uq.nodes.acting import ClarifyNode, EscalateNode, ReplanNode
from langgraph_uq.nodes.gate import add_uncertainty_gate
from langgraph_uq.nodes.repair import repair_history
from langgraph_uq.nodes.router import route_on_uncertainty
from langgraph_uq.nodes.scoring import UQNode
from langgraph_uq.nodes.verdict import UQState
from langgraph_uq.nodes.writing import as_brief

__all__ = [
    "ClarifyNode",
    "EscalateNode",
    "ReplanNode",
    "UQNode",
    "UQState",
    "add_uncertainty_gate",
    "as_brief",
    "repair_history",
    "route_on_uncertainty",
]
