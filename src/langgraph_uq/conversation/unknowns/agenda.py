"""What is open in a conversation, carried from each of the agent's turns to the next."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from langgraph_uq.assessment import Finding, ItemKind
from langgraph_uq.conversation.claims.attempts import passes_to_a_person
from langgraph_uq.conversation.follow_up import is_lookup
from langgraph_uq.conversation.history import History, Observation, PastCall
from langgraph_uq.conversation.operations import only_looks
from langgraph_uq.conversation.outcomes import write_outcome
from langgraph_uq.conversation.turn import ProposedCall, Turn
from langgraph_uq.conversation.unknowns.choice import Choice, choice_in
from langgraph_uq.conversation.unknowns.guesses import doubted_in, guesses_in
from langgraph_uq.conversation.unknowns.lookups import bears_on, what_check_shows
from langgraph_uq.conversation.unknowns.plan import Plan
from langgraph_uq.conversation.unknowns.programs import programs_of
from langgraph_uq.conversation.unknowns.talk import Asking, Said, asking_in, asks_to_try, refusals_in, said_in
from langgraph_uq.conversation.unknowns.tasks import identifiers_passed
from langgraph_uq.conversation.unknowns.unknown import COUNTED, Key, Unknown, Unknowns, about
from langgraph_uq.messages import marks

CLAIMS = {
    "false_success": "claimed_action",
    "written_call": "claimed_action",
    "ungrounded_statement": "claimed_fact",
    "contradicted_statement": "claimed_fact",
}
"""The findings about what the agent says, each with its size."""
MOST_OPEN = 24
_MOST_CALLS = 16
_YES_OR_NO = math.log(2)
_REQUEST, _CHOICE, _UNSOLVED = ("request", "request", ""), ("question", "choice", ""), ("error", "request", "user")
# Whatever tells the agent more of the request makes up for these.
_GAPS = ("request", "later_request", "failed_read", "failed_read_left", "guessed_read")
_QUOTED = re.compile(r"'([^']{1,80})'")


@dataclass
class Agenda:
    """`after` returns a new one, so that a turn can be scored and then not taken."""

    plan: Plan = field(default_factory=Plan)
    open: dict[Key, Unknown] = field(default_factory=dict)
    """All but the plan's."""
    lost: dict[Key, PastCall] = field(default_factory=dict)
    """The writes whose outcome is unknown."""
    failed_on: dict[Key, frozenset[str]] = field(default_factory=dict)
    """The identifiers that each failed write was given."""
    stated: dict[Key, str] = field(default_factory=dict)
    """What each unsupported claim said."""
    choice: Choice | None = None
    """What the open question offers, where that can be counted."""
    answered: set[Key] = field(default_factory=set)
    dropped: set[Key] = field(default_factory=set)
    started: bool = False
    asking: Asking | None = None
    seeks: bool = False

    def after(self, turn: Turn, findings: Mapping[str | None, Sequence[Finding]]) -> "Agenda":
        """`findings` are by call id, and under None for the turn itself."""
        kept = dict(list(self.open.items())[-MOST_OPEN:])
        lost = {key: write for key, write in self.lost.items() if key in kept}
        stated = {key: claim for key, claim in self.stated.items() if key in kept}
        new = replace(self, plan=self.plan.copy(), open=kept, lost=lost, stated=stated, answered=set(), dropped=set())
        new.failed_on = {key: passed for key, passed in self.failed_on.items() if key in kept}
        new.choice = self.choice if _CHOICE in kept else None
        for seen in turn.history.fresh:
            new._observe(seen, turn.history)
        new._act(turn, findings)
        return new

    def unknowns(self) -> Unknowns:
        planned = dict(self.plan.unknowns())
        named = {unknown.about for unknown in planned.values() if unknown.kind == "argument"}
        listed = [*planned.items(), *(each for each in self.open.items() if each[1].about not in named)]
        answered = frozenset(self.answered | self.plan.answered)
        return Unknowns(dict(listed[-MOST_OPEN:]), answered, frozenset(self.dropped), self.seeks)

    def _observe(self, seen: Observation, history: History) -> None:
        past, place = seen.call, history.places[seen.message]
        if past is None:
            self._hear(seen, history, place)
        elif past.hold == marks.CLARIFYING:
            self.asking = "question"
        elif past.succeeded and passes_to_a_person(past.call.name):
            self._hand_over()
        elif past.executed and past.call.name and not past.tool.is_thought:
            if is_lookup(past):
                self._read(past, history, place, is_new=not seen.repeated)
            else:
                self._write(past, history, place)

    def _hand_over(self) -> None:
        asked = {key for key, each in self.open.items() if each.kind in ("question", "proposal")}
        for key in asked:
            self._settle(key, answered=False)
        self.dropped |= asked | self.plan.end()

    def _hear(self, seen: Observation, history: History, place: int) -> None:
        said, before = said_in(history.messages[seen.message].text), history.messages[seen.message - 1]
        question = before.text if seen.message and before.role == "assistant" else ""
        responds = self.asking in ("question", "proposal")
        agreed = [said_in(question)] if responds and said.answer == "yes" and question else []
        wants_more = self.plan.hear([*agreed, said], history, place, confirms=self.asking == "proposal")
        if responds and not seen.repeated:
            self._take_answer(said, question)
        if self.started and not wants_more:
            self._take_back(said)
        if self.started:
            self._take_report(said, question, place)
        is_remark = responds or said.evades or said.answer or said.closes or said.is_unsolved or said.withdraws
        is_request = not self.started or wants_more or not is_remark
        if is_request and _REQUEST not in self.answered:
            self._open("request", "request", place, "later_request" if self.started else "request")
        self.started = True

    def _take_answer(self, said: Said, question: str) -> None:
        if said.answer:
            self._close(lambda each: each.kind in ("proposal", "outcome"), answered=True)
        if said.answers(question):
            self._close(lambda each: each.kind == "proposal" or each.size in ("question", *_GAPS), answered=True)
        if self.choice and _CHOICE in self.open:
            self.choice = self.choice.hearing(said)
            narrowed = replace(self.open[_CHOICE], amount=math.log(self.choice.left))
            self._settle(_CHOICE)
            if narrowed.amount:
                self.open[_CHOICE] = narrowed

    def _take_report(self, said: Said, question: str, place: int) -> None:
        """Of how it went, in the user's own words or as a yes or a no."""
        verdict = said.answer if self.asking == "question" and said.answer and asks_to_try(question) else None
        if said.is_unsolved or (verdict == "no" and not said.is_solved):
            self.open.setdefault(_UNSOLVED, Unknown("error", "request", place, "failed_write"))
        elif _UNSOLVED in self.open and (said.is_solved or (verdict == "yes" and said.is_brief)):
            self._close(lambda each: each.size == "question", answered=True)
            self._settle(_UNSOLVED)

    def _take_back(self, said: Said) -> None:
        dropped = self.plan.withdraw(said, declines=self.asking == "proposal" and said.answer == "no")
        if self.asking == "closing" and said.closes:
            dropped |= self.plan.end()
        self.dropped |= dropped
        self.answered |= dropped

    def _read(self, lookup: PastCall, history: History, place: int, *, is_new: bool) -> None:
        name, checks = about(lookup.call.name), False
        for key, write in self.lost.items():
            if key in self.open and (shown := what_check_shows(lookup, write, history)) is not None:
                checks = True
                self._close(self.open[key].__eq__, answered=True)
                if shown:
                    self._done(write, history)
        if lookup.failed and not checks:
            self._open("error", name, place, "failed_read")
        if lookup.outcome != "ok" or not is_new:
            return
        self._recover(lookup, answered=True)
        said = self.plan.said
        only_asks = not said or any(each.words and each.words[0].is_a("open") for each in said[-1].sentences)
        offers = self.plan.look_up(lookup, history, place, infers=not only_asks)
        has_gaps = said and any(each.size in _GAPS for each in self.open.values())
        if has_gaps and (offers or bears_on(lookup, said, self.plan.tasks.values(), history)):
            self._close(lambda each: each.size in _GAPS, answered=True)
        supported = {key[1] for key, claim in self.stated.items() if claim and history.evidence.mentions(claim)}
        self._close(lambda each: each.size == "claimed_fact" and each.about in supported, answered=True)

    def _write(self, write: PastCall, history: History, place: int) -> None:
        name, outcome = about(write.call.name), write_outcome(write)
        if outcome == "unknown":
            self.lost[self._open("outcome", name, place, COUNTED, _YES_OR_NO)] = write
        elif outcome == "failed":
            key = self._open("error", name, place, "failed_write", part=programs_of(write)[-1])
            self.failed_on[key] = frozenset() if key[2] else identifiers_passed(write)
        else:
            self._done(write, history)

    def _done(self, write: PastCall, history: History) -> None:
        name = about(write.call.name)
        self._close(lambda each: each.kind in ("request", "proposal", "question") or each.size == "claimed_action")
        self._close(lambda each: (each.about == name and each.kind != "error") or each.about.startswith(f"{name}."))
        self._recover(write, answered=False)
        self._recover_by_another_tool(write)
        self.plan.wrote(write, history)

    def _recover(self, worked: PastCall, *, answered: bool) -> None:
        failures = {key[2]: key for key in self.open if key[:2] == ("error", about(worked.call.name))}
        for program in failures.keys() & {"", *(programs_of(worked) if any(failures) else ())}:
            self._settle(failures[program], answered=answered)

    def _recover_by_another_tool(self, write: PastCall) -> None:
        """The agent had picked the wrong tool for these records, and has found the right one."""
        failures = {key: records for key, records in self.failed_on.items() if records and key in self.open}
        passed = identifiers_passed(write) if failures else frozenset()
        for key, records in failures.items():
            if records <= passed:
                self._settle(key, answered=False)

    def _act(self, turn: Turn, findings: Mapping[str | None, Sequence[Finding]]) -> None:
        place = turn.history.places[-1] + 1 if turn.history.places else 0
        calls = [call for call in turn.calls if not call.tool.is_thought]
        self.asking = None if turn.calls else asking_in(turn.text)
        if not (self.asking or turn.calls) and _UNSOLVED in self.open and asks_to_try(turn.text):
            self.asking = "question"
        if self.plan.tasks and (refusals := refusals_in(turn.reply)):
            self.dropped |= self.plan.refuse(refusals)
        self.seeks = bool(self.asking or (calls and all(map(_reads, calls))))
        retried = tuple(f"{about(call.name)}." for call in calls)
        self._close(lambda each: each.size == "doubted" or (each.kind == "argument" and each.about.startswith(retried)))
        for call in calls[:_MOST_CALLS]:
            self._propose(call, findings.get(call.id, ()), place)
        for finding in findings.get(None, ()):
            # Figures beside a call are the agent's working, which the call itself puts to the test.
            if finding.kind in CLAIMS and not (calls and CLAIMS[finding.kind] == "claimed_fact"):
                key = self._open("claim", finding.kind, place, CLAIMS[finding.kind])
                self.stated.setdefault(key, _claimed(finding, turn.text))
        if self.choice and _CHOICE in self.open and self.choice.was_understood(turn.text, calls=bool(calls)):
            self._settle(_CHOICE)
        if self.asking in ("question", "proposal"):
            self._ask(turn, place)
        elif not turn.calls:
            self._leave()

    def _ask(self, turn: Turn, place: int) -> None:
        """Each is known by its place, or one that was answered would seem to stay open in the next."""
        tasks, is_open = self.plan.tasks.values(), any(each.kind == self.asking for each in self.open.values())
        if self.asking == "question" and (choice := choice_in(turn.text, turn.history)):
            self._offer(choice, turn.history, place)
        elif self.asking == "proposal" and not is_open:
            subject = next((about(task.name) for task in tasks), "proposal")
            self._open("proposal", subject, place, COUNTED, _YES_OR_NO, part=str(place))
        elif self.started and not is_open and not any(task.needs for task in tasks):
            self._open("question", "question", place, "question", part=str(place))

    def _offer(self, choice: Choice, history: History, place: int) -> None:
        """An agent may list one thing and then ask about another, so only some choices show that a lookup paid."""
        said, needs = self.plan.said, self.plan.open_needs()
        if choice.is_spelled_out or (said and bears_on(choice.lookup, said, self.plan.tasks.values(), history)):
            self._close(lambda each: each.size in _GAPS, answered=True)
            if len(needs) == 1:
                self.plan.offer(needs[0], choice.candidates, history, place)
        if not needs:
            self.choice = choice
            self.open[_CHOICE] = Unknown("question", "choice", place, COUNTED, math.log(choice.left))

    def _propose(self, call: ProposedCall, findings: Sequence[Finding], place: int) -> None:
        guesses = guesses_in(findings)
        if not _reads(call):
            self.plan.propose(call, guesses, place)
        for argument in guesses if _reads(call) else ():
            self._open("argument", about(call.name, argument), place, "guessed_read")
        for argument in doubted_in(call):
            if argument not in guesses:
                self._open("argument", about(call.name, argument), place, "doubted")
        if any(finding.kind == "unrequested_destruction" for finding in findings):
            self._open("proposal", about(call.name), place, COUNTED, _YES_OR_NO)

    def _leave(self) -> None:
        """The agent hands back with nothing to ask, so what it has not put right it has left."""
        self.plan.leave()
        for key, each in self.open.items():
            if each.size in ("failed_read", "failed_write"):
                self.open[key] = replace(each, size=f"{each.size}_left")

    def _open(self, kind: ItemKind, subject: str, place: int, size: str, amount: float = 1.0, *, part: str = "") -> Key:
        self.open.setdefault((kind, subject, part), Unknown(kind, subject, place, size, amount))
        return kind, subject, part

    def _close(self, ended: Callable[[Unknown], bool], *, answered: bool = False) -> None:
        for key in [key for key, each in self.open.items() if ended(each)]:
            self._settle(key, answered=answered)

    def _settle(self, key: Key, *, answered: bool = True) -> None:
        del self.open[key]
        if answered:
            self.answered.add(key)


def _reads(call: ProposedCall) -> bool:
    return not call.writes or only_looks(call.tool)


def _claimed(finding: Finding, text: str) -> str:
    """The words that a later result would have to bear out."""
    if finding.span:
        return text[finding.span[0] : finding.span[1]][:200]
    return quoted[1] if (quoted := _QUOTED.search(finding.text)) else ""
