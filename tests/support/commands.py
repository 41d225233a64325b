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
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(*arguments, **options):
    """The one line with which the command turns bad input down."""
    done = run_command(*arguments, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line


def write_runs(path, *runs):
    path.write_text("".join(json.dumps(run) + "\n" for run in runs))
    return path
