"""A question that asks the user to pick among things that a lookup has just listed."""

from dataclasses import dataclass, replace

from langgraph_uq.conversation.dialogue.mentions import terms_in
from langgraph_uq.conversation.follow_up import is_lookup
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.operations import nouns
from langgraph_uq.conversation.unknowns.candidates import Candidates, left_by, listed_in
from langgraph_uq.conversation.unknowns.talk import Said, asks_which, said_in

_RECENT = 10


@dataclass(frozen=True)
class Choice:
    candidates: Candidates
    question: str
    lookup: PastCall
    replies: tuple[Said, ...] = ()

    @property
    def left(self) -> int:
        return left_by(self.replies, self.candidates, frozenset())

    @property
    def is_spelled_out(self) -> bool:
        """The question names the kind of thing that was looked up, or several of the things."""
        asked = said_in(self.question).terms
        if asked & terms_in(" ".join(nouns(self.lookup.call.name))):
            return True
        return len({asked & each.terms for each in self.candidates.values()} - {frozenset()}) > 1

    def hearing(self, reply: Said) -> "Choice":
        return replace(self, replies=(*self.replies, reply)[-_RECENT:])

    def was_understood(self, text: str, *, calls: bool) -> bool:
        """The reply may pick one in other words than its record's. The agent's next turn then shows that it did."""
        if not self.replies or not self.replies[-1].answers(self.question):
            return False
        return calls or left_by([said_in(text)], self.candidates, frozenset()) == 1


def choice_in(question: str, history: History) -> Choice | None:
    lookups = [seen.call for seen in history.fresh if seen.call and seen.outcome == "ok" and is_lookup(seen.call)]
    if not lookups or not asks_which(question):
        return None
    candidates = listed_in(lookups[-1], history)
    return Choice(candidates, question, lookups[-1]) if len(candidates) > 1 else None
