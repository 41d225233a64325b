"""Programs that a test starts, and always stops."""

import os
import signal
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

PRIVATE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1", "LANGSMITH_TRACING": "false"}


@contextmanager
def running(command, **options):
    accounts = ("LANGSMITH_", "LANGCHAIN_", "RAY_ADDRESS")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(accounts)}
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, env={**environment, **PRIVATE}, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def answers(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).status == 200
    except OSError:
        return False
