"""Starting the server: `make serve`."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from benchmarks.local_model.convert import TEMPLATE, write_gguf
from langgraph_uq.draft.hub import download

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CACHE = Path(os.environ.get("LANGGRAPH_UQ_CACHE") or Path.home() / ".cache" / "langgraph-uq")
_START_SECONDS = 120


def find_server() -> str | None:
    """`make llama` installs it inside the virtual environment."""
    return shutil.which("llama-server", path=f"{Path(sys.prefix, 'llama', 'bin')}{os.pathsep}{os.environ['PATH']}")


def model_file() -> Path:
    target = CACHE / f"{MODEL.rpartition('/')[2]}-{hashlib.sha256(TEMPLATE.read_bytes()).hexdigest()[:8]}.gguf"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            write_gguf(download(MODEL, None), target.with_suffix(".partial"))
            target.with_suffix(".partial").replace(target)
    return target


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """Yields the base URL. One slot answers in turn, which keeps the prompt cached between requests."""
    if (program := find_server()) is None:
        raise RuntimeError("llama-server was not found: run `make llama`, or put it on the PATH")
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--jinja", "--parallel", "1", "--ctx-size", "4096"]
    options += ["--cache-ram", "2048"]
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen([program, "--model", model_file(), *options], stdout=log, stderr=log)
        try:
            if not _comes_up(server, f"http://127.0.0.1:{port}/health"):
                log.seek(0)
                raise RuntimeError(f"llama-server did not start:\n{log.read()[-2000:]}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            server.wait()


def _comes_up(server: subprocess.Popen, health: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(health, timeout=5):
            return True
        time.sleep(0.2)
    return False


if __name__ == "__main__":
    with suppress(KeyboardInterrupt), serving(int(os.environ.get("PORT", "8080"))) as url:
        print(f"{MODEL} is at {url}. Ctrl-C stops it.", flush=True)
        while True:
            time.sleep(3600)
