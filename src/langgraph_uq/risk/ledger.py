"""The run's uncertainty in nats, turn by turn.

The total has two parts. What is *open* is listed as items, which a lookup or an answer can settle. What is *committed*
stays: an item that was acted on instead, the risk of the calls, and the chance of a misreading in long talk.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from langgraph_uq.assessment import Ledger, LedgerItem
from langgraph_uq.conversation.unknowns import COUNTED, Key, Unknown
from langgraph_uq.risk.critic import CallRisk
from langgraph_uq.risk.tally import is_evidential
from langgraph_uq.signals.measurement import Measurement

SIZES_FILE = Path(__file__).with_name("sizes.json")
_HIGHEST_RISK = 0.95
_TRIFLE = 1e-9
_FRUITLESS = ("observation.repeated", "observation.empty", "repetition.reply")


@cache
def bundled_sizes() -> Mapping[str, float]:
    return {str(name): float(nats) for name, nats in json.loads(SIZES_FILE.read_bytes()).items()}


@dataclass(frozen=True, slots=True)
class Balance:
    sizes: Mapping[str, float] = field(default_factory=bundled_sizes)
    """In nats, for each thing that has no candidates to count."""
    open: Mapping[Key, Unknown] = field(default_factory=dict)
    committed: Mapping[str, float] = field(default_factory=dict)
    """The items that were acted on unsettled, as an amount of each size."""
    wear: Mapping[str, float] = field(default_factory=dict)
    """Running counts. Each costs its size times ln(1 + count), so that a long thread does not swamp the items."""
    total: float = 0.0
    asked: bool = False
    """Whether the last action was interactive and evidential."""

    def nats(self, unknown: Unknown | None) -> float:
        return unknown.amount * (1.0 if unknown.size == COUNTED else self.sizes[unknown.size]) if unknown else 0.0

    def amounts(self) -> dict[str, float]:
        """How much of each size the total holds."""
        held = {**self.committed, **{name: math.log1p(count) for name, count in self.wear.items()}}
        for unknown in self.open.values():
            held[unknown.size] = held.get(unknown.size, 0.0) + unknown.amount
        return held

    def features(self, *, replies: bool) -> dict[str, float]:
        """For run risk, as ln(1 + count). No size enters them, so new sizes leave a stored calibration as it was."""
        kinds = Counter(each.kind for each in self.open.values())
        sizes, committed = Counter(each.size for each in self.open.values()), self.committed
        counts = {
            **{kind: kinds[kind] for kind in ("argument", "question", "proposal", "outcome", "error")},
            "unanswered": replies * sizes["request"],
            "put_off": replies * sizes["task"],
            "left_undone": sizes["task_left"],
            "left_failed": sizes["failed_read_left"] + sizes["failed_write_left"],
            "claimed_action": sizes["claimed_action"] + committed.get("claimed_action", 0.0),
            "claimed_fact": sizes["claimed_fact"],
            "guessed": committed.get("unlisted", 0.0) + committed.get(COUNTED, 0.0),
            "unchecked": committed.get("request", 0.0),
            **{name: self.wear.get(name, 0.0) for name in ("call_risk", "fruitless")},
        }
        return {f"items.{name}": math.log1p(count) for name, count in counts.items()}


def post(balance: Balance, turn: Measurement, risks: Sequence[CallRisk]) -> tuple[Ledger, Balance]:
    """Enter one turn, whose calls have `risks`."""
    now, committed = turn.unknowns, dict(balance.committed)
    asked = balance.asked or bool(turn.own.get("observation.we_asked"))
    settled = []
    for key, old in balance.open.items():
        fall, credited = balance.nats(old) - balance.nats(now.open.get(key)), asked and key in now.answered
        if key not in now.open and key not in now.dropped and not credited:
            committed[old.size] = committed.get(old.size, 0.0) + old.amount
        if key not in now.open or (fall > _TRIFLE and credited):
            settled.append(_item(old, fall if credited else 0.0))
    added = sum(max(0.0, balance.nats(new) - balance.nats(balance.open.get(key))) for key, new in now.open.items())
    wear = _worn(balance.wear, turn, risks)
    added += sum(balance.sizes[name] * math.log((1 + n) / (1 + balance.wear.get(name, 0))) for name, n in wear.items())
    added += _reading(turn, "logprobs.nll") + _reading(turn, "observation.carried")
    resolved = math.fsum(item.nats for item in settled)
    entry = Ledger(
        interactive=now.seeks or bool(turn.own.get("action.interactive")),
        evidential=is_evidential(turn),
        added=added,
        resolved=resolved,
        total=max(0.0, balance.total + added - resolved),
        items=tuple(sorted((_item(each, balance.nats(each)) for each in now.open.values()), key=lambda i: -i.nats)),
        settled=tuple(sorted(settled, key=lambda item: -item.nats)),
    )
    return entry, Balance(balance.sizes, now.open, committed, wear, entry.total, entry.interactive and entry.evidential)


def renumbered(ledger: Ledger, skipped: int) -> Ledger:
    """With its messages counted from after the first `skipped`."""

    def moved(items: Sequence[LedgerItem]) -> tuple[LedgerItem, ...]:
        return tuple(replace(item, message=max(0, item.message - skipped)) for item in items)

    return replace(ledger, items=moved(ledger.items), settled=moved(ledger.settled)) if skipped else ledger


def _item(unknown: Unknown, nats: float) -> LedgerItem:
    return LedgerItem(about=unknown.about, kind=unknown.kind, nats=nats, message=unknown.message)


def _reading(turn: Measurement, name: str) -> float:
    return turn.shared.get(name) or turn.own.get(name) or 0.0


def _worn(before: Mapping[str, float], turn: Measurement, risks: Sequence[CallRisk]) -> dict[str, float]:
    steps = {
        "turns": 1.0,
        "call_risk": sum(-math.log1p(-min(each.risk, _HIGHEST_RISK)) for each in risks),
        "fruitless": sum(_reading(turn, name) for name in _FRUITLESS),
    }
    wear = {name: before.get(name, 0.0) + step for name, step in steps.items()}
    for name in ("user_said", "agent_said", "written", "second_thoughts"):
        wear[name] = max(before.get(name, 0.0), math.expm1(_reading(turn, f"effort.{name}")))
    return wear
