"""What a reply says was done, and whether the calls bear it out."""

from langgraph_uq.conversation.claims.claim import Claim
from langgraph_uq.conversation.claims.remarks import remarks_in
from langgraph_uq.conversation.claims.verdicts import claims_of
from langgraph_uq.conversation.claims.written_calls import written_calls

__all__ = ["Claim", "claims_of", "remarks_in", "written_calls"]
