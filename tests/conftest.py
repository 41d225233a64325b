import logging
import os
import socket
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.browser import find_chromium, launched
from langgraph_uq import DraftError, DraftModel, Monitor, fit
from langgraph_uq.cli.app import main
from langgraph_uq.draft import DEFAULT_DRAFT
from langgraph_uq.draft.export import export
from langgraph_uq.errors import require_extra
from langgraph_uq.traces import read_runs
from tests.support.commands import lines_in, refusal_in
from tests.support.library import make_runs
from tests.support.postgres import find_postgres, new_checkpointer, started_postgres
from tests.support.shop import TOOLS
from tests.support.tiny_llama import write_tiny_llama

ROOT = Path(__file__).parent.parent
# Started early, so that neither test process is left to finish one alone. xdist starts its groups before these.
_SLOW_FILES = ("test_install.py", "test_docs.py", "test_workers.py", "test_fit.py", "test_fuzz.py", "test_limits.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in _SLOW_FILES)


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; CI must provide it")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something, except in CI."""
    return _missing


@pytest.fixture(scope="session")
def needs():
    """Other makers' libraries, which only `make integration` installs."""

    def check(*modules):
        try:
            require_extra("integration", "this test", *modules)
        except ImportError:
            _missing(f"{', '.join(modules)} is not installed: run `make integration`")

    return check


@pytest.fixture(scope="session")
def postgres_server(needs):
    needs("psycopg", "langgraph.checkpoint.postgres")
    if (programs := find_postgres()) is None:
        _missing("PostgreSQL's initdb was not found")
    with started_postgres(programs) as url:
        yield url


@pytest.fixture
def postgres(postgres_server):
    """The URL of a new database, set up as a checkpointer."""
    return new_checkpointer(postgres_server)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("LANGGRAPH_UQ_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "retail.jsonl.gz").exists():
        _missing(f"no labelled runs in {folder}: set LANGGRAPH_UQ_DATA")
    return folder


@pytest.fixture(scope="session")
def real_runs(data):
    return cache(lambda domain: read_runs(data / f"{domain}.jsonl.gz"))


@pytest.fixture(scope="session")
def real_draft():
    try:
        export(DEFAULT_DRAFT)
    except DraftError as error:
        _missing(str(error))
    return DEFAULT_DRAFT


@pytest.fixture(scope="session")
def pytorch():
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        _missing("PyTorch is not installed: run `make reference`")


@pytest.fixture(scope="session")
def tiny_source(tmp_path_factory):
    return write_tiny_llama(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_draft(tiny_source, tmp_path_factory):
    folder = export(tiny_source, output=tmp_path_factory.mktemp("exports") / "tiny").folder
    return DraftModel(folder, window=512)


@pytest.fixture(scope="session")
def full_fit():
    return fit(make_runs())


@pytest.fixture(scope="session")
def unlabelled_fit():
    return fit(make_runs(keep=[]))


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LANGGRAPH_UQ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line in this process, which is far quicker to start. Returns the status, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["langgraph-uq", *map(str, arguments)])
        monkeypatch.setattr(logging.getLogger("langgraph_uq"), "handlers", [])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def cli_json(cli):
    return lambda *arguments: lines_in(*cli(*arguments, "--json"))


@pytest.fixture
def cli_refusal(cli):
    return lambda *arguments: refusal_in(*cli(*arguments))


@pytest.fixture(scope="module")
def browser():
    if (program := find_chromium()) is None:
        _missing("Chromium was not found: put it on the PATH, or set CHROMIUM")
    with launched(program) as started:
        yield started


@pytest.fixture
def monitor():
    return Monitor(tools=TOOLS)


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*args, **kwargs):
        pytest.fail("something tried to use the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
