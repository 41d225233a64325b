import pkgutil
from importlib import import_module

import benchmarks


def test_every_benchmark_still_imports(pytorch):
    """The docs' figures come from them, and most are too slow to run here."""
    names = [module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]
    assert "benchmarks.draft.waits" in names
    for name in names:
        import_module(name)
