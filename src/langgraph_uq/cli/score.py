"""`langgraph-uq score`."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from langgraph_uq.assessment import Assessment
from langgraph_uq.cli import options, output
from langgraph_uq.messages import Message
from langgraph_uq.traces import Run

Turns = list[tuple[int, Assessment]]


def score(
    runs: options.RunFiles,
    calibration: options.CalibrationFile = None,
    draft: options.DraftName = None,
    monitor: options.MonitorPath = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what the gate would have said at each turn of recorded runs."""
    loaded = options.load_runs(runs)
    scorer = options.load_monitor(monitor, calibration, draft)
    console = output.console()
    for run in output.with_progress(loaded, "Scoring"):
        assessed = scorer.assess_run(run.messages, tools=scorer._tools_for_run(run.tools), segment=run.segment)
        turns = [(index, turn) for index, turn in assessed if not run.messages[index].inherited]
        if as_json:
            output.print_json(_summary(run, turns))
            continue
        title = f"{run.id}: run risk {output.number(turns[-1][1].run_risk if turns else None)}"
        columns = ("#", "action", "risk", "added", "resolved", "total", "decision", "reason")
        console.print(output.table(title, columns, _timeline(run, turns)))


def _summary(run: Run, turns: Turns) -> dict[str, Any]:
    risks = {index: turn.risk for index, turn in turns if turn.risk is not None}
    return {
        "id": run.id,
        "run_risk": turns[-1][1].run_risk if turns else None,
        "riskiest_message": max(risks, key=risks.__getitem__, default=None),
        "turns": [{"message": index, **turn.to_dict()} for index, turn in turns],
    }


def _timeline(run: Run, turns: Turns) -> Iterator[list[str | Text]]:
    for index, turn in turns:
        ledger = turn.ledger
        nats = (ledger.added, ledger.resolved, ledger.total) if ledger else (None, None, None)
        noteworthy = turn.decision != "proceed" or turn.findings or any(call.findings for call in turn.calls)
        yield [
            str(index),
            _action(run.messages[index]),
            *map(output.number, (turn.risk, *nats)),
            Text(turn.decision, output.DECISION_STYLES[turn.decision]),
            turn.reason if noteworthy else "",
        ]


def _action(message: Message) -> Text:
    lines = [f"{call.name} {call.arguments}" for call in message.calls] or [f'says "{message.text}"']
    return Text("\n".join(output.printable(line, 56) for line in lines))
