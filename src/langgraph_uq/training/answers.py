"""What `fit` makes of labelled answers: new heads where they do better on held-out groups, and an account of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from langgraph_uq.monitor import Monitor, scorer_of
from langgraph_uq.risk.answers import AnswerHeads
from langgraph_uq.training import metrics
from langgraph_uq.training.answer_examples import LabelledAnswer
from langgraph_uq.training.answer_heads import fit_answer_heads, fold_of
from langgraph_uq.training.metrics import Array
from langgraph_uq.training.table import MIN_GROUPS

Identity = tuple[str, str] | None
"""A draft's name and digest."""


def draft_of(monitor: Monitor) -> Identity:
    draft = scorer_of(monitor).answers.draft
    return (str(draft.identity["name"]), str(draft.identity["digest"])) if draft else None


def risks_by(heads: Sequence[AnswerHeads], answers: Sequence[LabelledAnswer], draft: Identity) -> Array:
    return np.array([judged(answer, own, draft)[0] for own, answer in zip(heads, answers, strict=True)])


def judged(answer: LabelledAnswer, heads: AnswerHeads, draft: Identity) -> tuple[float, list[tuple[int, int]]]:
    """With the draft's states only where the heads were fitted on them."""
    return heads.judge(
        answer.measured if draft and draft[1] == heads.draft_digest else answer.measured.without_states()
    )


def held_out_heads(
    answers: Sequence[LabelledAnswer], start: AnswerHeads, draft: Identity, folds: int = 5
) -> list[AnswerHeads]:
    """For each answer, the heads that were fitted without its group."""
    places = fold_of([answer.group for answer in answers], folds)
    heads = {}
    for fold in set(places):
        others = [answer for answer, place in zip(answers, places, strict=True) if place != fold]
        heads[fold] = fit_answer_heads(others, start, draft) if is_learnable(others) else start
    return [heads[place] for place in places]


def is_learnable(answers: Sequence[LabelledAnswer]) -> bool:
    return all(len({a.group for a in answers if a.wrong == side}) >= MIN_GROUPS for side in (True, False))


def calibrate_answers(answers: Sequence[LabelledAnswer], monitor: Monitor) -> tuple[AnswerHeads | None, dict[str, Any]]:
    """The heads are None where the bundled ones stay."""
    start, draft = scorer_of(monitor).answers.heads, draft_of(monitor)
    wrong, groups = np.array([a.wrong for a in answers], bool), np.array([a.group for a in answers])
    before = risks_by([start] * len(answers), answers, draft)
    after = risks_by(held_out_heads(answers, start, draft), answers, draft)
    heads = monitor.calibration.answers
    if not is_learnable(answers):
        verdict = f"Kept what judged them before: learning needs {MIN_GROUPS} groups with each label."
    elif draft and draft[1] != start.draft_digest:
        heads, verdict = fit_answer_heads(answers, start, draft), f"Fitted a head for the draft {draft[0]}."
    elif _gains(wrong, before, after):
        heads, verdict = fit_answer_heads(answers, start, draft), "Refitted, since that did better on held-out groups."
    else:
        verdict = "Kept what judged them before: refitting did no better on held-out groups."
    fitted = heads is not monitor.calibration.answers
    figures = {
        f"{prefix}{name}": metrics.with_interval(metric, wrong, risks, groups)
        for name, metric in (("auroc", metrics.auroc), ("brier", metrics.brier))
        for prefix, risks in (("", after if fitted else before), ("bundled_", before))
    }
    return heads, {"cases": len(answers), "bad": int(wrong.sum()), "fitted": fitted, "verdict": verdict, **figures}


def _gains(wrong: Array, before: Array, after: Array) -> bool:
    weights = np.ones(len(wrong))
    return metrics.log_loss(wrong, after, weights) < metrics.log_loss(wrong, before, weights)
