"""Fitting the n-gram and tree models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from langgraph_uq.risk.models import Forest, TermModel, Terms, Tree
from langgraph_uq.signals.ngrams import BUCKETS
from langgraph_uq.training.table import MIN_GROUPS, Table, indicator

_MOST_TERMS = 20_000
_MOST_ENTRIES = 6_000_000
_TERM_FREEDOM = 10.0
_TREES = 60
_MOST_LEAVES = 64
_MOST_ROWS_A_TREE = 2500
_MOST_FACTS = 1200


def fit_terms(table: Table, terms: Sequence[Terms]) -> TermModel | None:
    stride = 1 + sum(map(len, terms)) // _MOST_ENTRIES
    if stride > 1:
        table, terms = table.take(np.arange(0, len(terms), stride)), terms[::stride]
    matrix = indicator(terms, BUCKETS)
    support = table.support(matrix)
    kept = np.sort(np.argsort(-support, kind="stable")[: min(_MOST_TERMS, int((support >= MIN_GROUPS).sum()))])
    if not len(kept) or not table.learnable():
        return None
    x = sparse.diags([max(len(row), 1) ** -0.5 for row in terms]) @ matrix[:, kept]
    model = LogisticRegression(C=_TERM_FREEDOM, tol=1e-4, max_iter=500)
    weights = np.round(model.fit(x, table.bad, sample_weight=table.weights).coef_[0], 2)
    return TermModel(kept[weights != 0].tolist(), weights[weights != 0].tolist())


def fit_forest(table: Table) -> Forest | None:
    known = ~np.isnan(table.features)
    shared = table.support(sparse.csr_matrix(known.astype(np.float32))) >= MIN_GROUPS
    names = [name for name, kept in zip(table.names, shared, strict=True) if kept]
    values = table.features[:, shared]
    # Tool flags and running sums are absent when they are zero.
    medians: Any = np.nanmedian(values, axis=0) if names else []
    usual = [0.0 if n.startswith(("tool.", "sum.")) else float(f"{m:.4g}") for n, m in zip(names, medians, strict=True)]
    facts, held = table.facts
    common = np.sort(np.argsort(-table.support(held), kind="stable")[:_MOST_FACTS])
    x = np.hstack([np.where(np.isnan(values), usual, values).clip(-1e30, 1e30), held[:, common].toarray()])
    if not x.shape[1]:
        return None
    model = RandomForestClassifier(
        _TREES,
        min_samples_leaf=3,
        max_leaf_nodes=_MOST_LEAVES,
        max_features=max(0.1, x.shape[1] ** -0.5),
        max_samples=min(len(x), _MOST_ROWS_A_TREE),
        random_state=0,
    ).fit(x, table.bad, sample_weight=table.weights)
    used = sorted({int(index) for tree in model.estimators_ for index in tree.tree_.feature if index >= 0})
    position = {column: index for index, column in enumerate(used)}
    return Forest(
        features={names[column]: usual[column] for column in used if column < len(names)},
        facts=[facts[common[column - len(names)]] for column in used if column >= len(names)],
        trees=[_nested(tree.tree_, position) for tree in model.estimators_],
        base_rate=round(float(table.bad.mean()), 5),
    )


def _nested(tree: Any, position: dict[int, int]) -> Tree:
    feature, threshold, value = tree.feature, tree.threshold, tree.value[:, 0]
    below, above = tree.children_left, tree.children_right

    def node(index: int) -> Tree:
        if feature[index] < 0:
            return round(float(value[index, 1] / value[index].sum()), 3)
        return [position[feature[index]], float(f"{threshold[index]:.5g}"), node(below[index]), node(above[index])]

    return node(0)
