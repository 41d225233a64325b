"""Redraws docs/report.png from the demo: `python -m benchmarks.report_picture`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.browser import find_chromium, launched
from langgraph_uq.cli.demo.scenes import SCENES


def main() -> None:
    scripted = {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.html")
        command = [sys.executable, "-m", "langgraph_uq", "demo", "--no-draft", "--html", file]
        subprocess.run(command, env=scripted, check=True, stdout=subprocess.DEVNULL)
        with launched(find_chromium()) as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.goto(f"{file.as_uri()}#{urlencode({'run': f'{SCENES[-1].title}, with the gate'})}")
            page.wait_for_selector(".conversation")
            page.screenshot(path=Path(__file__).parents[1] / "docs" / "report.png")


if __name__ == "__main__":
    main()
