"""Random threads through the step function alone, checked against a record that the gate never sees."""

import itertools
import json
import random
import re
from collections import Counter

import pytest

from langgraph_uq import Finding, Monitor, Policy, Reading
from langgraph_uq.gate import memory
from langgraph_uq.gate.judge import Judge
from langgraph_uq.gate.repair import repaired
from langgraph_uq.gate.state import GateState
from langgraph_uq.gate.step import (
    Answer,
    Ask,
    Dispatched,
    Release,
    Replied,
    Review,
    Reviewed,
    Run,
    Scored,
    step,
    while_waiting,
)
from langgraph_uq.gate.turn import last_turn
from langgraph_uq.messages import marks, parse_messages
from langgraph_uq.messages.chat import chat_call
from langgraph_uq.messages.withheld import is_waiting
from langgraph_uq.scoring.scorer import Setup
from tests.support.shop import TOOLS

GIVEN, GUESSED = ["A-1001", "B-2002"], ["X-9999", "Y-8008"]


class SometimesBreaks:
    name, version = "sometimes", 1

    def measure(self, turn):
        return [1 / 0] if turn.text == "break" else []


class UnseenOrder:
    name, version = "unseen_order", 1

    def measure(self, turn):
        for order in re.findall(r"[A-Z]-\d{4}", turn.text):
            if turn.history.evidence.find_identifier(order).absent:
                yield Reading(findings=[Finding(kind="ungrounded_statement", text=f"Nobody gave {order}.")])


MONITORS = [
    Monitor(
        TOOLS,
        read_only=["lookup_order"],
        policy=Policy(always_escalate=["refund"], answers=answers),
        extra_signals=[SometimesBreaks(), UnseenOrder()],
    )
    for answers in ("replan", "escalate")
]


class Thread:
    def __init__(self, seed):
        self.random, self.ids, self.met = random.Random(seed), itertools.count(), Counter()
        self.messages, self.answers, self.asked = [], Counter(), set()
        self.uq, self.rejected_ever, self.unknown = GateState().stored(), set(), set()
        self.order_of = {}
        self.monitor = MONITORS[seed % 2]
        self.user_says(f"Sort out {' and '.join(GIVEN)}, with $20 or $30 back.")

    @property
    def state(self):
        """Every reading is a restart."""
        return GateState.load(json.loads(json.dumps(self.uq)))

    def chance(self, share):
        return self.random.random() < share

    def message(self, role, content, **more):
        return {"role": role, "content": content, **more, "uq": {"id": f"m{next(self.ids)}", **more.get("uq", {})}}

    def user_says(self, text):
        self.messages.append(self.message("user", text))
        self.spent, self.rejected, self.done = Counter(), set(), None

    def summarise(self):
        starts = [at for at, message in enumerate(self.messages) if message["role"] != "tool"]
        summary = self.message("user", f"They want {' and '.join(GUESSED)} cancelled.", uq={"mark": marks.SUMMARY})
        self.messages = [summary] * self.chance(0.7) + self.messages[self.random.choice(starts[-2:]) :]

    def proposal(self):
        order, name = self.random.choice(GIVEN * 2 + GUESSED), self.random.choice([tool.name for tool in TOOLS])
        args = {"order_id": order, **({"amount": self.random.choice([20, 30, "lots"])} if name == "refund" else {})}
        return chat_call(f"c{next(self.ids)}", name, json.dumps(args))

    def write(self, outcome):
        late = len(self.messages) - len(last_turn(self.messages).late)
        self.messages[late:late] = outcome.answers
        if not last_turn(self.messages).late:
            self.messages = [m for m in self.messages if not is_waiting(parse_messages([m])[0])]
        self.messages += outcome.said
        self.uq = outcome.state.stored()
        assert not any(re.search(r"\b0\.\d\d", m["content"]) for m in (*outcome.answers, *outcome.said)), "a score"

    def repair(self):
        self.messages = repaired(self.messages, parse_messages(self.messages), lambda: [self.state], dict)
        waiting = []
        for message in parse_messages(self.messages):
            if message.role == "tool":
                waiting.remove(message.call_id)
            else:
                assert not waiting, "a call has no answer"
                waiting = [call.id for call in message.calls]
        assert not waiting

    def take_turn(self):
        self.repair()
        judge = Judge(self.monitor)
        self.uq = judge.recall(self.state, self.messages)[0].stored()
        if self.chance(0.4):
            self.summarise()
        if self.chance(0.35):
            if not self.answer(judge):
                self.user_says("Please go on.")
            return
        calls = [self.proposal() for _ in range(self.random.choice([1, 1, 2]))]
        self.messages.append(self.message("assistant", "break" if self.chance(0.05) else "", tool_calls=calls))
        self.uq = judge.score(self.state, self.messages, Setup()).stored()
        for call, assessed in zip(last_turn(self.messages).message.calls, self.state.assessment.calls, strict=True):
            guessed = any(finding.kind == "ungrounded_identifier" for finding in assessed.findings)
            assert guessed == (call.args["order_id"] in GUESSED), "the evidence has changed"
        if not self.act():
            self.user_says("Please go on.")

    def answer(self, judge):
        """Whether the agent goes again."""
        order = self.random.choice(GIVEN + GUESSED * 2)
        text = "break" if self.chance(0.05) else f"That is order {order}."
        self.messages.append(self.message("assistant", text))
        self.uq = judge.score(self.state, self.messages, Setup()).stored()
        held = self.state.holds_answer(last_turn(self.messages))
        assert held == (order in GUESSED or text == "break"), "the evidence has changed"
        if not held:
            # The user may now have been told of a write whose outcome is unknown.
            self.unknown.clear()
            return False
        can_pause = self.monitor.policy.answers == "escalate" or self.chance(0.5)
        self.messages += while_waiting(self.state, last_turn(self.messages), can_pause=can_pause)
        action = step(self.state, Scored(turn=last_turn(self.messages), can_pause=can_pause))
        self.met[f"{type(action).__name__} an answer"] += 1
        if isinstance(action, Answer):
            self.spent[Answer] += 1
            assert self.spent[Answer] <= 2, "a budget was overrun"
        kind = None
        if isinstance(action, Review):
            assert action.request["action_requests"][0]["args"] == {"text": text} != {"text": self.last_word}
            assert text == "break" or text not in self.rejected, "a rejected answer came back to the reviewer"
            if self.chance(0.15):
                return False
            if is_late := self.chance(0.2):
                self.user_says("Any news?")
            kind = self.random.choice(["approve", "reject", "reject", "edit"])
            decision = {"type": kind, "edited_action": {"name": "answer", "args": {"text": "I will find out."}}}
            self.rejected |= {text} if kind == "reject" and not is_late else set()
            action = step(self.state, Reviewed(turn=last_turn(self.messages), decisions=[decision]))
        self.write(action)
        self.unknown -= self.unknown if kind in ("approve", "edit") else set()
        self.met["Release"] += isinstance(action, Release)
        assert not self.state.holds_answer(last_turn(self.messages)), "it would be acted on again"
        assert isinstance(action, Answer) == (self.messages[-1]["role"] == "user"), "a provider would refuse this"
        assert (self.last_word == text) == (kind == "approve" and isinstance(action, Release)), "it had the last word"
        return isinstance(action, Answer)

    @property
    def last_word(self):
        return self.messages[-1]["content"]

    def act(self):
        """Whether the agent goes again."""
        turn, allowed = last_turn(self.messages), set()
        action = step(self.state, Scored(turn=turn, can_pause=True))
        again = step(self.state, Scored(turn=turn, can_pause=True))
        assert getattr(again, "request", again) == getattr(action, "request", action), "a resume would differ"
        self.met[type(action).__name__] += 1
        if isinstance(action, Review):
            if self.chance(0.15):
                return False
            action, allowed = self.review(action)
        elif isinstance(action, Answer | Ask):
            self.spent[type(action)] += 1
            assert self.spent[type(action)] <= 2, "a budget was overrun"
        if isinstance(action, Ask):
            about = tuple(action.said[0]["uq"]["about"])
            assert about not in self.asked, "asked twice"
            self.asked.add(about)
            if self.chance(0.5):
                action = step(self.state, Replied(turn=turn, text="I do not know."))
        self.write(action)
        return self.run(action.calls, allowed) if isinstance(action, Run) else isinstance(action, Answer)

    def review(self, review):
        shown = [(each["name"], json.dumps(each["args"])) for each in review.request["action_requests"]]
        assert self.rejected.isdisjoint(shown), "a rejected call came back to the reviewer"
        if self.chance(0.2):
            self.user_says("Any news?")
        decisions, allowed = [], set()
        for name, args in shown:
            edited = {"name": name, "args": {**json.loads(args), "order_id": GIVEN[0]}}
            kind = self.random.choice(["approve", "reject", "reject", "edit", "respond"])
            decisions.append({"type": kind, "edited_action": edited, "message": "No."})
            allowed |= (
                {(name, args)}
                if kind == "approve"
                else {(name, json.dumps(edited["args"]))}
                if kind == "edit"
                else set()
            )
            # A reviewer's answer stands for the tool's, after which a question is about something else.
            self.asked = {about for about in self.asked if kind != "respond" or about[0] != name}
            self.done = None if kind == "respond" else self.done
            self.rejected_ever |= {(name, args)} if kind == "reject" else set()
            self.rejected |= {(name, args)} if kind == "reject" and not last_turn(self.messages).late else set()
        return step(self.state, Reviewed(turn=last_turn(self.messages), decisions=decisions)), allowed

    def run(self, calls, allowed):
        turn, attempts, results = last_turn(self.messages), {}, []
        broke = self.state.assessment.error is not None
        for call in (
            call for call in calls if call.name != "lookup_order" and (call.name, call.arguments) not in allowed
        ):
            assert call.name != "refund" and not broke, "it needed a person"
            assert call.args["order_id"] in GIVEN, "a guess ran"
            assert (call.name, call.arguments) not in self.rejected_ever, "a rejected call ran"
            assert call.key != self.done and call.key not in self.unknown, "a write was repeated"
        while (action := step(self.state, Dispatched(turn=turn, calls=calls, attempts=attempts))).calls:
            call = action.calls[0]
            assert call.id not in attempts, "a resume repeated a call"
            attempts[call.id] = "started" if call.name != "lookup_order" and self.chance(0.2) else "finished"
            self.ran(call, attempts[call.id], results)
        self.messages += [*results, *action.answers]
        self.met.update(attempts.values())
        return True

    def ran(self, call, status, results):
        order = call.args["order_id"]
        if status == "started":
            self.unknown.add(call.key)
            self.order_of[call.key] = order
            return
        text = f"Error: {order} not found" if order in GUESSED else f"Order {order} is in hand, as of {next(self.ids)}."
        results.append(self.message("tool", text, tool_call_id=call.id))
        self.unknown -= {key for key in self.unknown if call.name == "lookup_order" and self.order_of[key] == order}
        if order in GIVEN:
            self.unknown -= {call.key}
            self.done = self.done if call.name == "lookup_order" else call.key
            self.asked = {about for about in self.asked if about[0] != call.name}


@pytest.mark.parametrize("seeds", [range(n, n + 10) for n in range(0, 40, 10)], ids=str)
def test_no_guarantee_is_breached(seeds):
    met = Counter()
    for seed in seeds:
        thread = Thread(seed)
        for _ in range(25):
            thread.take_turn()
        met += thread.met
    assert all(met[kind] for kind in ("Run", "Answer", "Ask", "Review", "Stop", "started", "finished"))
    assert all(met[kind] for kind in ("Answer an answer", "Review an answer", "Stop an answer", "Release"))


def test_the_same_threads_breach_them_once_the_gate_has_no_memory(monkeypatch):
    monkeypatch.setattr(memory.Memory, "recall", lambda self, visible, **_: (self, list(visible)))
    with pytest.raises(AssertionError):
        test_no_guarantee_is_breached(range(10))


def test_a_call_that_was_not_cleared_is_never_dispatched():
    thread = Thread(0)
    thread.messages.append(
        thread.message("assistant", "", tool_calls=[chat_call("c", "refund", '{"order_id": "A-1001", "amount": 20}')])
    )
    state, turn = Judge(thread.monitor).score(thread.state, thread.messages, Setup()), last_turn(thread.messages)
    assert not isinstance(step(state, Dispatched(turn=turn, calls=turn.message.calls)), Run)
