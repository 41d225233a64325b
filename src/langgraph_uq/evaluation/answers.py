"""How well answer risk tells wrong answers from good ones, and marks the passages at fault."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from langgraph_uq.evaluation.scores import Interval, Scores
from langgraph_uq.monitor import Monitor, scorer_of
from langgraph_uq.risk.answers import AnswerHeads
from langgraph_uq.signals.answers.overlap import FEATURES
from langgraph_uq.traces.answer_labels import Span
from langgraph_uq.training import metrics
from langgraph_uq.training.answer_examples import LabelledAnswer
from langgraph_uq.training.answers import Identity, draft_of, held_out_heads, judged, risks_by
from langgraph_uq.training.metrics import Array

_UNSEEN = FEATURES.index("word.unseen")


def evaluate_answers(answers: Sequence[LabelledAnswer], monitor: Monitor, folds: int | None) -> dict[str, Any]:
    """With no `folds`, of the monitor's heads as they stand."""
    start, draft = scorer_of(monitor).answers.heads, draft_of(monitor)
    heads = held_out_heads(answers, start, draft, folds) if folds else [start] * len(answers)
    scores = answer_scores(answers, heads, draft).beside("bundled", risks_by([start] * len(answers), answers, draft))
    return {
        "answers": len(answers),
        "wrong": int(scores["bad"].sum()),
        **scores.quality(),
        "ece": scores.measure(metrics.calibration_error),
        "baselines": {name: scores.measure(metrics.auroc, name) for name in ("bundled", "length")},
        "span_f1": span_quality(answers, heads, draft) if any(answer.spans for answer in answers) else None,
    }


def answer_scores(answers: Sequence[LabelledAnswer], heads: Sequence[AnswerHeads], draft: Identity) -> Scores:
    rows = [
        {"bad": a.wrong, "group": a.group, "agent": a.agent or "", "length": a.measured.words[-1].end} for a in answers
    ]
    return Scores.of(rows).beside("risk", risks_by(heads, answers, draft))


def span_quality(
    answers: Sequence[LabelledAnswer], heads: Sequence[AnswerHeads], draft: Identity
) -> dict[str, Interval]:
    """F1 over characters, of the findings' spans and of marking every word that no source has."""
    marked, unseen = [], []
    for answer, own in zip(answers, heads, strict=True):
        measured = answer.measured
        marked.append([*answer.found, *judged(answer, own, draft)[1]])
        is_unseen = measured.features[:, _UNSEEN] > 0
        unseen.append([(word.start, word.end) for word, new in zip(measured.words, is_unseen, strict=True) if new])
    return {"findings": _f1(answers, marked), "unseen_words": _f1(answers, unseen)}


def _f1(answers: Sequence[LabelledAnswer], marks: Sequence[Sequence[Span]]) -> Interval:
    pairs = [(_characters(answer.spans), _characters(own)) for answer, own in zip(answers, marks, strict=True)]
    sizes = np.array([(2 * len(true & marked), len(true) + len(marked)) for true, marked in pairs]).T

    def f1(_: Array, sizes: Array, weights: Array) -> float:
        return float(np.divide(*(sizes @ weights)))

    groups = np.array([answer.group for answer in answers])
    return metrics.with_interval(f1, np.ones(len(answers), bool), sizes, groups)


def _characters(spans: Iterable[Span]) -> set[int]:
    return {at for start, end in spans for at in range(start, end)}
