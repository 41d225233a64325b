"""Each page's `python` and `sh` samples run in order, in a folder that holds some runs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.api import public_api
from tests.support.commands import write_runs
from tests.support.graphs import ScriptedModel
from tests.support.library import make_runs
from tests.support.shop import TOOLS, ai, refund

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


def refunding_model():
    return ScriptedModel(script=lambda prompt: ai(refund()) if prompt[-1].type == "human" else ai(text="Done."))


@pytest.mark.parametrize("page", [page for page in PAGES if SAMPLE.search(page.read_text())], ids=lambda p: p.name)
def test_the_samples_run(page, tmp_path, monkeypatch, request):
    if page.name in ("draft.md", "rewards.md"):
        request.getfixturevalue("real_draft")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    write_runs(tmp_path / "runs.jsonl", *make_runs(60))
    names = {"model": refunding_model(), "tools": TOOLS}
    for language, code in SAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_reference_has_every_public_name_command_and_flag():
    reference, api = (ROOT / "docs" / "reference.md").read_text(), public_api()
    names = [name.split()[-1] for name in api if "." not in name]
    flags = [flag for name in api for flag in api[name] if flag.startswith("--")]
    assert [word for word in (*names, *flags) if not re.search(rf"`{word}[`( ]", reference)] == []
