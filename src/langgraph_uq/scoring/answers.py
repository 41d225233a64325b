"""A turn's text, put to the answer heads. Only the turn being assessed is, so it leaves no trace on later ones."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from langgraph_uq.assessment import Finding
from langgraph_uq.conversation import History, Turn
from langgraph_uq.conversation.text import quoted
from langgraph_uq.errors import UnreachableDraftError
from langgraph_uq.policy.findings import ABOUT_ANSWERS
from langgraph_uq.risk.answers import MARKED_FROM, AnswerHeads
from langgraph_uq.signals.answers.measurement import MeasuredAnswer, measure_answer
from langgraph_uq.signals.draft import Draft

_log = logging.getLogger("langgraph_uq")


class AnswerJudge:
    def __init__(self, heads: AnswerHeads, draft: Draft | None, limit: float | None) -> None:
        self.heads, self._marked_from = heads, MARKED_FROM if limit is None else min(limit, MARKED_FROM)
        self.draft = draft if draft and draft.model.answers else None

    def judge(self, turn: Turn, findings: Sequence[Finding]) -> tuple[float | None, list[Finding]]:
        """The risk, and findings for the passages behind a high one."""
        if (answer := measured(turn, findings)) is None:
            return None, []
        if not turn.calls and answer.is_comparable and answer.language in (None, *self.heads.languages):
            answer = self._with_states(turn, answer)
        risk, passages = self.heads.judge(answer, math.inf if turn.calls else self._marked_from)
        found = [finding.span for finding in findings if finding.span]
        new = [(start, end) for start, end in passages if not any(s < end and start < e for s, e in found)]
        return risk, [_doubt(turn.reply, span) for span in new]

    def preparations(self, history: History) -> list[Callable[[], object]]:
        return self._fitted_draft.source_preparations(history) if self._fitted_draft else []

    def _with_states(self, turn: Turn, answer: MeasuredAnswer) -> MeasuredAnswer:
        try:
            return with_states(turn, answer, self._fitted_draft)
        except UnreachableDraftError as error:
            _log.warning("%s. The answer is judged without it", error)
            return answer

    @cached_property
    def _fitted_draft(self) -> Draft | None:
        if self.draft and self.draft.identity["digest"] != self.heads.draft_digest:
            _log.warning(
                "answers are judged without the draft %s, since the head for them was fitted with %s: "
                "run `fit` with this draft on runs with answer labels",
                self.draft.identity["name"],
                self.heads.draft_name or "no draft",
            )
            return None
        return self.draft


def measured(turn: Turn, findings: Sequence[Finding]) -> MeasuredAnswer | None:
    return measure_answer(turn, ABOUT_ANSWERS.intersection(finding.kind for finding in findings))


def with_states(turn: Turn, answer: MeasuredAnswer, draft: Draft | None) -> MeasuredAnswer:
    return replace(answer, states=draft.answer_states(turn, answer.words)) if draft else answer


def _doubt(text: str, span: tuple[int, int]) -> Finding:
    passage = quoted(text[span[0] : span[1]], 160)
    return Finding(kind="doubtful_passage", text=f"The sources may not support {passage}.", span=span)
