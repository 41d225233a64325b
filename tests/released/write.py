"""Store what this version writes, for every later one to open: `python -m tests.released.write`.

Run it once for a new version. The folder of a version that has been released never changes.
"""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from langgraph_uq import Monitor, Policy, UQCallbackHandler, fit, reliability_profile
from tests.released.api import public_api
from tests.support.graphs import REJECT, Agent
from tests.support.library import before_the_write, make_runs
from tests.support.shop import ai, cancel, lookup, refund

POLICY = Policy(always_escalate=["refund"])
WIRINGS = ("gate", "middleware")


def repeated_runs():
    return [{**run, "task": run["group"]} for run in make_runs(40)]


def fitted_risks(calibration):
    monitor = Monitor(calibration=calibration)
    turns = (before_the_write("renew", refused=refused) for refused in (False, True))
    return [[turn.decision, turn.risk, turn.run_risk] for turn in map(monitor.assess, turns)]


def write(folder):
    folder.mkdir()
    for wiring, log in zip(WIRINGS, ("runs.jsonl", "runs.jsonl.gz"), strict=True):
        script = [ai(lookup()), ai(cancel("C-3003")), ai(refund(49.5)), ai(text="What instead?"), ai(refund())]
        agent = Agent(folder / f"paused-{wiring}.sqlite", wiring, script, policy=POLICY)
        agent.config["callbacks"] = [handler := UQCallbackHandler(log=folder / log)]
        agent.say().say("Only refund it.").review(REJECT).say("Refund $20, as I said.")
        handler.record_outcome("t", success=False)
        with closing(sqlite3.connect(agent.path)) as database:
            database.executescript("PRAGMA journal_mode = DELETE; VACUUM")
    fit(make_runs(120)).save(folder / "calibration.json")
    stored = {
        "api": public_api(),
        "profile": reliability_profile(repeated_runs()),
        "risks": fitted_risks(folder / "calibration.json"),
    }
    for name, value in stored.items():
        (folder / f"{name}.json").write_text(json.dumps(value, indent=1 if name == "api" else None) + "\n")


if __name__ == "__main__":
    write(Path(__file__).with_name(version("langgraph-uq")))
