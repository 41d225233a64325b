"""`langgraph-uq serve`."""

import os
import signal
import socket
import sys
import threading
from typing import Annotated

import typer

from langgraph_uq.draft import DEFAULT_DRAFT, DraftModel
from langgraph_uq.draft.settings import Device
from langgraph_uq.errors import InputError, require_extra


def serve(
    draft: Annotated[str, typer.Option(metavar="MODEL", help="A hub name or a folder.")] = DEFAULT_DRAFT,
    host: Annotated[str, typer.Option(help="Whoever can reach this address can use the draft.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8471,
    replicas: Annotated[int, typer.Option(min=1)] = 1,
    threads: Annotated[int | None, typer.Option(min=1, help="For each replica.")] = None,
    window: Annotated[int, typer.Option(min=64, help="The longest that a client may use.")] = DraftModel.window,
    device: Device = "auto",
) -> None:
    """Serve one draft model to many agent workers, with Ray Serve, until interrupted."""
    require_extra("ray", "serving a draft", "ray")
    from langgraph_uq.draft.scorer import DraftScorer
    from langgraph_uq.draft.service import serving

    model = DraftModel(draft, device=device, threads=threads, window=window)
    _require_free(host, port)
    # Exported here, so that a bad model is one line and not a replica that keeps restarting.
    DraftScorer(model)
    with serving(model, host, port, replicas) as url:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        print(url, flush=True)
        print("Pass that as draft=. Stop with Ctrl-C.", file=sys.stderr)
        stop.wait()


def _require_free(host: str, port: int) -> None:
    if os.environ.get("RAY_ADDRESS"):
        return
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"cannot listen at {host}:{port}: {error.strerror}") from None
