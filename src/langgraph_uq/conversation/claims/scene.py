"""What a turn's claims are judged against: its calls, its requests and its tools, each read once."""

from dataclasses import dataclass
from functools import cached_property

from langgraph_uq.conversation.claims.attempts import (
    RECENT_CALLS,
    Attempt,
    attempts_of,
    runs_scripts,
    verbs_of_tool,
)
from langgraph_uq.conversation.claims.claim import BROAD
from langgraph_uq.conversation.claims.remarks import Admission, Assertion, Remarks, remarks_in
from langgraph_uq.conversation.dialogue.actions import acts_in, listed
from langgraph_uq.conversation.operations import only_looks
from langgraph_uq.conversation.tools import Tool
from langgraph_uq.conversation.turn import Turn
from langgraph_uq.conversation.vouching import hands_off
from langgraph_uq.messages import marks

_BY_SCRIPT = BROAD | {"delete", "push", "commit", "merge", "deploy", "restart", "install", "publish"}


@dataclass(frozen=True)
class Scene:
    turn: Turn
    language: str

    @cached_property
    def remarks(self) -> Remarks:
        """Of the whole text. A claim that its call backs never needs them."""
        return remarks_in(self.turn.reply) or Remarks(self.language, (), (), False, frozenset())

    @cached_property
    def attempts(self) -> list[Attempt]:
        return attempts_of(self.turn)

    @cached_property
    def current(self) -> list[Attempt]:
        """Those made for the latest request."""
        return [each for each in self.attempts if each.past.message > self.turn.history.request_start]

    @cached_property
    def requests(self) -> list[str]:
        history = self.turn.history
        return [history.messages[index].text for index in history.user_messages[-3:]]

    @cached_property
    def asked(self) -> frozenset[str]:
        """The actions that the user has lately asked for."""
        acts = (
            act for text in self.requests for act in acts_in(text) if not (act.forbidden or act.sentence.has("past"))
        )
        return frozenset(verb for act in acts for verb in listed(act.verbs))

    @cached_property
    def tools(self) -> list[tuple[Tool, frozenset[str]]]:
        history = self.turn.history
        writing = (tool for tool in history.toolbox.tools.values() if tool.writes and not only_looks(tool))
        return [(tool, _BY_SCRIPT if runs_scripts(tool) else verbs_of_tool(tool, history)) for tool in writing]

    def admissions(self, said: Assertion, *, plain: bool) -> list[Admission]:
        """Not "I restarted the failed job", nor the trouble that the user came with."""
        request = self.turn.last_user_text[:4000].lower()
        return [
            each
            for each in self.remarks.admissions
            if (each.plain or not plain)
            and not (each.word in request and len(each.word) > 3 and each.clause in self._claimed)
        ]

    @cached_property
    def _claimed(self) -> set[str]:
        return {self.turn.reply[slice(*each.span)] for each in self.remarks.assertions}

    @property
    def is_in_the_reply(self) -> bool:
        return "here" in self.remarks.keys or "```" in self.turn.reply

    def sees_everything(self, said: Assertion) -> bool:
        """Whether a call that is not here was never made: nothing is cut, and no other agent works unseen."""
        history = self.turn.history
        if history.cut or len(history.calls) > RECENT_CALLS:
            return False
        for message in history.messages[-RECENT_CALLS:]:
            is_another = message.role != "tool" and message.name not in (None, self.turn.message.name)
            if message.mark == marks.OLDER or (is_another and (message.role == "assistant" or message.mark)):
                return False
        if any(hands_off(past.call.name) and past.succeeded and not past.writes for past in history.calls):
            return False
        # Some applications keep only the text of earlier turns.
        earlier = () if history.calls else (history.messages[index].text for index in history.replies[-5:])
        return not any(each.verbs & said.verbs for text in earlier for each in stated_in(text))


def stated_in(text: str) -> tuple[Assertion, ...]:
    return remarks.assertions if (remarks := remarks_in(text, skim=True)) else ()
