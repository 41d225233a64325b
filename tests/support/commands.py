"""The command line, run as a user runs it."""

import json
import os
import subprocess
import sys


def run_command(*arguments, stdin="", cwd=None, **environment):
    clean = {key: value for key, value in os.environ.items() if not key.startswith("OPENAI_")}
    return subprocess.run(
        [sys.executable, "-m", "langgraph_uq", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**clean, **{key: str(value) for key, value in environment.items()}},
    )


def json_lines(*arguments, **options):
    done = run_command(*arguments, "--json", **options)
    return lines_in(done.returncode, done.stdout, done.stderr)


def refusal(*arguments, **options):
    done = run_command(*arguments, **options)
    return refusal_in(done.returncode, done.stdout, done.stderr)


def lines_in(status, out, errors):
    assert status == 0, errors
    return [json.loads(line) for line in out.splitlines()]


def refusal_in(status, out, errors):
    """The one line with which the command turns bad input down."""
    assert (status, out) == (2, ""), errors
    (line,) = errors.splitlines()
    return line


def write_runs(path, *runs):
    path.write_text("".join(json.dumps(run) + "\n" for run in runs))
    return path
