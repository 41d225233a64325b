"""A wheel on the oldest Python with the oldest of each dependency, and a git URL on the newest with the newest."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.commands import write_runs
from tests.support.library import make_runs

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = [name.rpartition(" ")[2] for name in PROJECT["classifiers"] if re.search(r":: 3\.\d+$", name)]
# The gate leans on some of LangGraph's private keys.
GATE_TESTS = ["tests/nodes/test_wiring.py", "tests/released/test_promises.py::test_a_paused_thread_resumes"]
PRELUDE = """
from shop import scripted, tools
from langchain_core.tools import tool
tools = [*tools, tool("cancel_order", description="Cancel an order.")(lambda order_id: "Cancelled.")]
model = scripted(("refund", {"order_id": "A-1001", "amount": 64}))
"""


@pytest.fixture
def run(tmp_path, needs):
    needs("uv")
    ours = ("PYTHONPATH", "VIRTUAL_ENV", "OPENAI_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}

    def checked(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    return checked


def python(number, missing):
    places = os.pathsep.join(
        [str(Path(sys.prefix, f"python{number}", "bin")), os.path.dirname(sys.executable), os.environ["PATH"]]
    )
    found = shutil.which(f"python{number}", path=places)
    if not found or subprocess.run([found, "-V"], capture_output=True).returncode:
        missing(f"Python {number} was not found: run `make pythons`")
    return found


@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_a_clean_install_runs_the_demo_and_the_readme(end, run, missing, tmp_path, tiny_source):
    uv, source, programs = (sys.executable, "-m", "uv", "--quiet"), tmp_path / "source", tmp_path / "env" / "bin"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(*uv, "venv", "--python", python(PYTHONS[0 if end == "oldest" else -1], missing), "env")
    install = (*uv, "pip", "install", "--python", "env")
    if end == "oldest":
        run(*uv, "build", "--wheel", "--out-dir", "dist", source)
        run(*install, "--resolution", "lowest-direct", *PROJECT["dependencies"])
        run(*install, *(tmp_path / "dist").glob("*.whl"))
    else:
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org")
        run(*git, "init"), run(*git, "add", "."), run(*git, "commit", "--no-gpg-sign", "--message", "Test")
        run(*install, f"langgraph-uq @ git+{source.as_uri()}")
    shutil.rmtree(source)

    demo = run(programs / "langgraph-uq", "demo", "--draft", shutil.copytree(tiny_source, tmp_path / "draft"))
    assert all(word in demo for word in ("REPLAN", "CLARIFY", "ESCALATE", "draft surprisal"))
    shutil.copy(ROOT / "examples" / "shop.py", tmp_path)
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    assert run(programs / "python", "-c", PRELUDE + example).startswith("clarify The order_id 'A-1001'")

    runs = write_runs(tmp_path / "runs.jsonl", *make_runs(6))
    assert all(run(programs / "langgraph-uq", command, runs, "--json") for command in ("score", "reliability"))

    if end == "oldest":
        (floor,) = (each for each in PROJECT["dependencies"] if each.startswith("langgraph>="))
        extras = PROJECT["optional-dependencies"]
        run(*install, floor.replace(">=", "=="), *extras["agents"], *extras["sqlite"], "pytest")
        for folder in ("tests", "benchmarks"):
            shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
        run(programs / "python", "-m", "pytest", "-q", "--import-mode=importlib", *GATE_TESTS)
