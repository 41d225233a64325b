"""A claim with its verdict, and the classes of verb by which claims are matched to calls."""

import re
from dataclasses import dataclass
from typing import Literal

from langgraph_uq.conversation.claims.endings import Ending
from langgraph_uq.conversation.history import PastCall

Status = Literal["backed", "admitted", "contradicted", "unbacked", "unknown"]

VAGUE = frozenset({"any", "light", "now", "unlisted"})
BROAD = frozenset({"change", "create", "save", "run"})
"""Nearly any write can be put in these words."""
OF_TEXT = BROAD | {"delete", "merge", "share", "return", "exchange", "renew", "close", "assign", "approve"}
"""A reply can do these to a text or a plan of its own."""
DONE_BY = {
    "send": {"pay", "share", "publish", "submit", "ship", "refund", "handover", "push", "assign"},
    "delete": {"cancel", "change", "close", "block", "save", "return", "merge"},
    "cancel": {"delete", "change", "close", "block", "refund", "return"},
    "book": {"create", "buy", "change", "submit", "send"},
    "buy": {"create", "book", "pay", "submit", "exchange"},
    "pay": {"send", "create", "buy", "book", "change", "exchange", "renew", "refund", "assign", "handover"},
    "refund": {"cancel", "return", "exchange", "pay", "change", "send"},
    "publish": {"deploy", "send", "create", "push", "change"},
    "deploy": {"publish", "change", "push", "merge", "restart", "unlock"},
    "share": {"send", "change", "create", "assign", "publish"},
    "block": {"change", "delete", "create", "book", "cancel"},
    "push": {"change", "deploy", "publish"},
    "commit": {"push", "merge"},
    "handover": {"pay", "assign", "send", "create", "change"},
    "return": {"refund", "cancel", "exchange", "create"},
    "exchange": {"change", "create"},
    "ship": {"send", "buy"},
    "restart": {"deploy", "delete"},
    "install": {"deploy", "create"},
    **{
        key: {"change", "create", "cancel", "submit"}
        for key in ("approve", "close", "unlock", "assign", "renew", "merge")
    },
}
"""The writes that may be told as each action, or that bring it about."""
REQUESTED = re.compile("submit|request|solicit|demand|beantragt|提交|申请|申請|접수|заявк", re.I)


@dataclass(frozen=True, slots=True)
class Claim:
    """Something that the turn's text says was done, or is under way.

    "admitted": its call went wrong, and the reply says so. "unbacked": no call did it. "unknown": nothing can tell.
    """

    span: tuple[int, int]
    status: Status
    call: PastCall | None = None
    """The call that backs or contradicts it."""
    ending: Ending | None = None
    """How that call ended."""
    tool: str | None = None
    """For an unbacked claim, the tool that would have done it."""
    target: str | None = None
    """For an unbacked claim, what it names that no call did."""
