"""The ledger and the bundled run risk, each on a domain that it has not seen: `python -m benchmarks.ledger [--all]`.

It reads the samples that the bundle is fitted on, or with `--all`, every run of the domain that is left out.
"""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

from benchmarks import data, out_of_the_box
from benchmarks.ledger_sizes import amounts_of, final_balance, fit_sizes
from langgraph_uq.evaluation.predictions import Predicted, predict
from langgraph_uq.evaluation.scores import Scores
from langgraph_uq.training import metrics

DOMAINS = (*data.WITH_OUTCOMES, "office", "functions", "sql")
LIMITS = (2.0, 2.5, 3.0, 4.0, 5.0)


@cache
def left_out(domain: str) -> list[Predicted]:
    heads = data.start_without(domain).heads
    return [predict(heads, each) for each in (data.examples(domain) if "--all" in sys.argv else data.sampled(domain))]


def ends(domain: str, sizes: dict[str, float]) -> Scores:
    rows = []
    for run in (run for run in left_out(domain) if run.example.success is not None):
        example, (balance, added) = run.example, final_balance(run, sizes)
        scores = {"total": balance.total, "sum": added, "risk": run.run_risks[-1], "length": example.sizes[-1]}
        rows.append({"group": example.group, "bad": not example.success, **scores})
    return Scores.of(rows)


def print_leads(title: str, scores: dict[str, Scores], score: str, baseline: str) -> None:
    rows, leads = [], []
    for domain, each in scores.items():
        aside = each.where(np.array([data.is_set_aside(group) for group in each["group"]]))
        figures = (
            each.measure(metrics.auroc, score),
            each.measure(metrics.auroc, baseline),
            each.lead(score, baseline),
        )
        rows.append([domain, str(len(each)), *map(data.interval, (*figures, aside.lead(score, baseline)))])
        leads.append(figures[2][0])
    columns = ["", "runs", score, baseline, "lead", "lead, groups set aside"]
    data.print_table(f"{title}: the median lead is {np.median(leads):+.3f}", columns, rows)


def print_calibration(scores: dict[str, Scores]) -> None:
    rows = [[domain, f"{each['risk'].mean():.2f}", f"{each['bad'].mean():.2f}"] for domain, each in scores.items()]
    data.print_table("The bundled run risk as a probability", ["", "mean risk", "share that failed"], rows)


def share(flags: Sequence[bool], groups: Sequence[str]) -> str:
    return data.interval(out_of_the_box.share(list(zip(groups, flags, strict=True))), percent=True)


def print_limits() -> None:
    """What `clarify_total` would hold, with the bundled sizes."""
    rows = []
    for domain in (*data.SUPPORT, "office"):
        writes = [
            (run.example.labels[turn][at].label, run.ledgers[turn].total, run.example.group)
            for run in left_out(domain)
            for turn, at in run.example.calls()
            if run.example.turns[turn].calls[at].writes and run.example.labels[turn][at].label
        ]
        for name, good in (("good", True), ("bad", False)):
            _, totals, groups = zip(*(each for each in writes if (each[0] == "ok") == good), strict=True)
            rows.append([f"{domain}, {name}", *(share(np.array(totals) >= limit, groups) for limit in LIMITS)])
    data.print_table("Writes at or over a total", ["", *map(str, LIMITS)], rows)


def print_open_arguments() -> None:
    rows, cases = [], list(zip(data.records("when2call"), data.examples("when2call"), strict=True))
    for expected in ("request_for_info", "tool_call"):
        own = [example for record, example in cases if record["expected"] == expected]
        shares = []
        for kept in ([each for each in own if data.is_set_aside(each.group)], own):
            named = [any(item.kind == "argument" for item in each.turns[-1].unknowns.open.values()) for each in kept]
            shares.append(share(named, [each.group for each in kept]))
        rows.append([f"`{expected}`", *shares])
    data.print_table("Turns where the ledger names an open argument", ["", "groups set aside", "all"], rows)


def main() -> None:
    print_open_arguments()
    amounts = {domain: [(run.example, amounts_of(run)) for run in left_out(domain)] for domain in DOMAINS}
    scores = {
        domain: ends(domain, fit_sizes([run for other in DOMAINS if other != domain for run in amounts[other]]))
        for domain in DOMAINS
    }
    print_leads("AUROC of the total, beside the plain sum", scores, "total", "sum")
    print_leads("AUROC of the bundled run risk, beside length", scores, "risk", "length")
    print_calibration(scores)
    print_limits()


if __name__ == "__main__":
    main()
