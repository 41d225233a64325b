"""The parts of the request that are still to be done, and what each of them needs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from langgraph_uq.conversation.dialogue.actions import acts_in
from langgraph_uq.conversation.dialogue.cues import Sentence
from langgraph_uq.conversation.dialogue.mentions import terms_in
from langgraph_uq.conversation.follow_up import is_lookup
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.records import value_key
from langgraph_uq.conversation.rows import contents_of
from langgraph_uq.conversation.turn import ProposedCall
from langgraph_uq.conversation.unknowns.candidates import Candidates, speaks_of
from langgraph_uq.conversation.unknowns.needs import Need, need_for
from langgraph_uq.conversation.unknowns.talk import Said, said_in
from langgraph_uq.conversation.unknowns.tasks import BROAD_VERBS, Task, task_for, tasks_in
from langgraph_uq.conversation.unknowns.unknown import COUNTED, Key, Unknown, about
from langgraph_uq.conversation.unknowns.writers import Writer, writer_for, writers_in

_MOST_TASKS = 6
_RECENT_CALLS = 12
_RECENT_MESSAGES = 8


@dataclass
class Plan:
    tasks: dict[int, Task] = field(default_factory=dict)
    """By a number that stays when a task turns out to need another tool."""
    said: tuple[Said, ...] = ()
    """What the user has said or agreed to of late."""
    done: frozenset[str] = frozenset()
    begun: int = 0
    answered: set[Key] = field(default_factory=set)

    def copy(self) -> "Plan":
        return replace(self, tasks=dict(self.tasks), answered=set())

    def unknowns(self) -> Iterator[tuple[Key, Unknown]]:
        for number, task in self.tasks.items():
            if task.stated:
                yield _key(number), Unknown("task", about(task.name), task.message, task.size)
            for need in task.open_needs:
                if need.left or task.stated or need.guessed:
                    measure = (COUNTED, math.log(need.left)) if need.left else ("unlisted", 1.0)
                    yield (
                        _key(number, need),
                        Unknown("argument", about(task.name, need.argument), need.opened, *measure),
                    )

    def hear(self, said: Sequence[Said], history: History, place: int, *, confirms: bool) -> bool:
        """The last of `said` is the user's own. Returns whether it asks for something new."""
        self._update(lambda need: need.hearing(said), history, place)
        self.said, count = (*self.said, *said)[-_RECENT_MESSAGES:], self.begun
        # A yes to what was proposed restates it.
        restates = confirms and len(said) > 1 and any(task.stated for task in self.tasks.values())
        for task in () if restates else tasks_in(said[-1], place, history):
            known = [each for each in self.tasks.values() if each.stated]
            repeats = any(each.name == task.name or (confirms and each.verbs & task.verbs) for each in known)
            # People speak of what has just been done in the words in which they asked for it.
            if not repeats and not (task.name in self.done and (said[-1].closes or said[-1].answer)):
                self._begin(task, history, place)
        return self.begun > count

    def look_up(self, lookup: PastCall, history: History, place: int, *, infers: bool) -> bool:
        """Returns whether it offers values for any argument."""
        if infers and not self.tasks and (task := _inferred(lookup, self.said, history, place)):
            self._begin(task, history, place)
            return True
        before = [need.candidates for task in self.tasks.values() for need in task.needs]
        self._update(lambda need: need.after(lookup, history), history, place)
        after = (need.candidates for task in self.tasks.values() for need in task.needs)
        return any(new is not old for new, old in zip(after, before, strict=True))

    def propose(self, call: ProposedCall, guesses: Mapping[str, bool], place: int) -> None:
        """`guesses` are the arguments that the write fills blindly, each with whether its value is invented."""
        number = self._number_for(call, place, guessing=bool(guesses))
        if number is None:
            return
        task, history = self.tasks[number], call.history
        needs = {need.argument: need for need in task.needs}
        for need in task.needs:
            # A pick among candidates stays open until it runs. Any other value has shown itself to be known.
            is_a_pick = need.form == "code" and value_key(call.args.get(need.argument)) in need.candidates
            is_a_pick = is_a_pick and not need.guessed
            if need.argument not in guesses and not is_a_pick:
                del needs[need.argument]
                if need.left != 1 and _was_just_learned(need.argument, call):
                    self.answered.add(_key(number, need))
        for argument, invented in guesses.items():
            need = needs.get(argument) or _informed(need_for(argument, call.tool), history)
            needs[argument] = need.after_a_guess(invented=invented).counted(history, place)
        self.tasks[number] = replace(task, name=call.name, needs=tuple(needs.values()), refused=False)

    def wrote(self, write: PastCall, history: History) -> None:
        writer, tasks = writer_for(write.tool, history), self.tasks
        own = [number for number, task in tasks.items() if task.may_use(write.call.name)]
        alike = [number for number, task in tasks.items() if task.verbs & writer.verbs]
        # With no tools to go by, one write may be all of "create it, set its time and invite Ana".
        vague = {n for n, task in tasks.items() if not task.writers and task.verbs & {*BROAD_VERBS, "book"}}
        unknown = [number for number, task in tasks.items() if not task.writers]
        served = own or alike or unknown[:1] or self._replaced_by(writer)
        for number in list(tasks) if writer.runs_anything else sorted({*served, *vague}):
            self.done |= {tasks[number].name, write.call.name}
            if rest := tasks[number].after(write):
                tasks[number] = rest
            else:
                del tasks[number]
        # What picked out a record for that write does not pick one for the next request.
        self.said = self.said if tasks else ()

    def _replaced_by(self, writer: Writer) -> list[int]:
        """The user asked to return it, and has since said yes to cancelling it."""
        agreed = any(each.answer == "yes" for each in self.said[-1:])
        near = (n for n, task in self.tasks.items() if any(each.named & writer.named for each in task.writers))
        return list(near)[:1] if agreed and writer.tool.name not in self.done else []

    def refuse(self, refusals: Sequence[Sentence]) -> set[Key]:
        """The tasks that they name, or else the only one. Returns what is no longer needed."""
        before = self._open_keys()
        standing = [number for number, task in self.tasks.items() if task.stated and not task.refused]
        named = [number for number, task in self.tasks.items() if any(map(task.is_named_in, refusals))]
        for number in named or (standing if len(standing) == 1 else ()):
            self.tasks[number] = replace(self.tasks[number], refused=True)
        return before - self._open_keys()

    def leave(self) -> None:
        self.tasks = {number: replace(task, left=not task.conditional) for number, task in self.tasks.items()}

    def end(self) -> set[Key]:
        """Nothing more is needed, but what was asked for and not done stays open. Returns what is dropped."""
        dropped = {key for key, unknown in self.unknowns() if unknown.kind == "argument"}
        self.tasks = {number: replace(task, needs=()) for number, task in self.tasks.items() if task.stated}
        return dropped

    def withdraw(self, said: Said, *, declines: bool) -> set[Key]:
        """The tasks that the user forbids, or the only one where they take it back. Returns what is dropped."""
        before = self._open_keys()
        if len(self.tasks) == 1 and (declines or said.withdraws):
            self.tasks = {}
        elif self.tasks and said.withdraws:
            bans = [act for act in acts_in(said.text) if act.forbidden]
            self.tasks = {n: task for n, task in self.tasks.items() if not any(a.is_like(task.verbs) for a in bans)}
        return before - self._open_keys()

    def open_needs(self) -> list[Need]:
        return [need for task in self.tasks.values() for need in task.open_needs]

    def offer(self, lacking: Need, candidates: Candidates, history: History, place: int) -> None:
        """The agent asks which of them is meant, so they are candidates whatever their field is called."""
        if not lacking.candidates and lacking.can_be_listed:
            offered = replace(lacking, candidates=candidates, is_counted=False)
            self._update(lambda need: offered if need is lacking else need, history, place)

    def _open_keys(self) -> set[Key]:
        return {key for key, _ in self.unknowns()}

    def _update(self, change: Callable[[Need], Need], history: History, place: int) -> None:
        for number, task in self.tasks.items():
            needs = tuple(change(need).counted(history, place) for need in task.needs)
            self.answered.update(
                _key(number, new) for new, old in zip(needs, task.needs, strict=True) if new.left != old.left
            )
            self.tasks[number] = replace(task, needs=needs)

    def _begin(self, task: Task, history: History, place: int) -> None:
        """It takes the place of one that was only inferred, or less sure of its tool."""
        vaguer = (n for n, each in self.tasks.items() if not each.stated or (each.may_use(task.name) and not each.left))
        number = next(vaguer, None)
        known = {} if number is None else {need.argument: need for need in self.tasks[number].needs}
        fresh = (known.get(need.argument) or _informed(need, history).hearing(self.said) for need in task.needs)
        self._add(replace(task, needs=tuple(need.counted(history, place) for need in fresh)), number)

    def _add(self, task: Task, number: int | None = None) -> int | None:
        if number is None and len(self.tasks) < _MOST_TASKS:
            number = self.begun = self.begun + 1
        if number is not None:
            self.tasks[number] = task
        return number

    def _number_for(self, call: ProposedCall, place: int, *, guessing: bool) -> int | None:
        writer = writer_for(call.tool, call.history)
        own = (number for number, task in self.tasks.items() if task.may_use(call.name))
        alike = (n for n, task in self.tasks.items() if task.writers and (task.verbs & writer.verbs or not task.stated))
        if number := next(own, None) or next(alike, None):
            self.tasks[number] = replace(self.tasks[number], writers=(writer,))
            return number
        if guessing and len(self.tasks) == _MOST_TASKS:
            del self.tasks[min(self.tasks)]
        return self._add(Task(call.name, place, (writer,), stated=False)) if guessing else None


def _key(number: int, need: Need | None = None) -> Key:
    return ("task", str(number), need.argument if need else "")


def _informed(need: Need, history: History) -> Need:
    for past in history.calls[-_RECENT_CALLS:]:
        if past.outcome == "ok" and is_lookup(past):
            need = need.after(past, history, narrows=False)
    return need


def _inferred(lookup: PastCall, said: Sequence[Said], history: History, place: int) -> Task | None:
    """Where no known words name a write, as in a language that is not listed: one whose records the agent lists."""
    lists_records = any(row.listed for row in contents_of(lookup, history).rows[:2])
    heard = frozenset().union(*(each.terms for each in said))
    for writer in sorted(writers_in(history).values(), key=lambda each: -len(heard & terms_in(spaced(each.tool.name)))):
        codes = (need for need in writer.needs if need.form == "code" and need.kind)
        # A customer's record holds their bills, whatever they came for.
        sought = (need for need in codes if lists_records or speaks_of(lookup, need.kind))
        if listed := tuple(need for need in sought if need.after(lookup, history).candidates):
            return replace(task_for([writer], place), needs=listed, stated=False)
    return None


def _was_just_learned(argument: str, call: ProposedCall) -> bool:
    """The latest observation holds its value, or is an answer that the agent has put in other words."""
    history = call.history
    fresh = {seen.message for seen in history.fresh if seen.outcome == "ok" and not seen.repeated}
    places = {index for value, seen in call.seen if value.argument == argument for index in seen.messages[:1]}
    replies = (history.messages[index].text for index in fresh if history.messages[index].by_user)
    return not fresh.isdisjoint(places) or any(said_in(text).answers(spaced(argument)) for text in replies)
