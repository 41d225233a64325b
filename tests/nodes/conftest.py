import pytest

from tests.support.graphs import WIRINGS, Agent


@pytest.fixture(params=WIRINGS)
def wiring(request):
    return request.param


@pytest.fixture
def make_agent(tmp_path):
    def make(wiring, *script, checkpointer=True, **options):
        lines = script[0] if script and callable(script[0]) else list(script)
        return Agent(tmp_path / "threads.db" if checkpointer else None, wiring, lines, **options)

    return make


@pytest.fixture(params=["sync", "async", "stream"])
def agent_with(request, make_agent, wiring):
    """An agent with a given script, in every wiring and way of running."""
    return lambda *script, **options: make_agent(wiring, *script, mode=request.param, **options)
