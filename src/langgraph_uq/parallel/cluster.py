"""Spreading work over Ray."""

import logging
import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar
from unittest.mock import patch

from langgraph_uq.errors import DraftError, InputError, require_extra

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 8
_RETRIES = 5
_CHUNKS_A_CPU = 4
# No usage reports, and loopback rather than every interface. Ray reads both when it is imported.
_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_job: dict[str, Any] = {}


@contextmanager
def connected(purpose: str, *modules: str, cpus: int | None = None) -> Iterator[Any]:
    """Ray as the program has started it, or at RAY_ADDRESS, or else a private one for as long as this lasts."""
    require_extra("ray", purpose, "ray", *modules)
    address = os.environ.get("RAY_ADDRESS")
    with patch.dict(os.environ, {} if address else _PRIVATE):
        import ray

        ours = not ray.is_initialized()
        if ours:
            _start(ray, address, cpus)
    try:
        yield ray
    finally:
        if ours:
            ray.shutdown()


def _start(ray: Any, address: str | None, cpus: int | None) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address:
        try:
            ray.init(address=address, **quiet)
        except (OSError, ValueError) as error:
            raise InputError(f"the Ray cluster at RAY_ADDRESS={address} cannot be reached: {error}") from None
        return
    # Even with the dashboard and usage reports off, that process asks three clouds' metadata services who they are.
    no_dashboard = patch("ray._private.node.Node.start_api_server")
    # In case the program had imported Ray already.
    with no_dashboard, patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
        ray.init(address="local", num_cpus=cpus, include_dashboard=False, **quiet)


def keep_replica_on_its_node_address() -> None:
    """Once built, a Serve replica listens for its peers on every interface, even where Ray itself is on loopback."""
    import ray
    from ray.serve._private import replica

    listen, node = getattr(replica, "add_port_to_grpc_server", None), ray.util.get_node_ip_address()
    host = f"[{node}]" if ":" in node else node
    if listen is not None:
        replica.add_port_to_grpc_server = lambda server, address: listen(server, address.replace("[::]", host))


@contextmanager
def mapped(work: Callable[[T], R], items: Iterable[T]) -> Iterator[Iterator[R]]:
    """Only a few chunks are out at a time, so `items` can be a stream. Ray redoes the chunk of a worker that dies."""
    with connected("the ray engine") as ray:
        try:
            packed = ray.cloudpickle.dumps(work)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"the monitor cannot be sent to Ray's workers: {error}") from None
        pending: deque[Any] = deque()
        try:
            yield _results(ray, (uuid.uuid4().hex, [ray.put(packed)]), iter(items), pending)
        finally:
            for chunk in pending:
                ray.cancel(chunk)


def _results(ray: Any, job: tuple[str, list[Any]], items: Iterator[Any], pending: deque[Any]) -> Iterator[Any]:
    task = ray.remote(max_retries=_RETRIES)(_do)
    while True:
        most = _CHUNKS_A_CPU * max(1, int(ray.cluster_resources().get("CPU", 1)))
        while len(pending) < most and (chunk := list(islice(items, _CHUNK))):
            pending.append(task.remote(*job, chunk))
        if not pending:
            return
        try:
            results, warnings = ray.get(pending.popleft())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            if isinstance(cause, InputError | DraftError):
                raise cause from None
            raise InputError(f"Ray could not finish the job: {type(cause).__name__}: {str(cause)[-300:]}") from None
        for warning in warnings:
            logging.getLogger("langgraph_uq").warning("%s", warning)
        yield from results


def _do(name: str, packed: list[Any], chunk: list[Any]) -> tuple[list[Any], list[str]]:
    """A worker unpacks the job once, since that can load a draft model. Its warnings go back with the results."""
    import ray

    if _job.get("name") != name:
        _job.update(work=pickle.loads(ray.get(packed[0])), name=name)
    log, warnings = logging.getLogger("langgraph_uq"), _Collected()
    log.addHandler(warnings)
    try:
        return list(map(_job["work"], chunk)), warnings.texts
    finally:
        log.removeHandler(warnings)


class _Collected(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage())
