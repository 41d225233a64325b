"""Runs from files, with a log's lines merged by id."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from langgraph_uq.errors import InputError
from langgraph_uq.messages import fingerprint
from langgraph_uq.traces.align import first_new, unseen
from langgraph_uq.traces.files import expand, read_records
from langgraph_uq.traces.run import Run, as_run

RunSource = str | os.PathLike[str] | Mapping[str, object] | Run


def read_runs(sources: RunSource | Iterable[RunSource]) -> list[Run]:
    """Read files, folders or dicts in the run format. Records that share an `id` are one run."""
    merger = _Merger()
    listed = [sources] if isinstance(sources, str | os.PathLike | Mapping | Run) else sources
    for place, record in _records(listed):
        try:
            run = as_run(record, default_id=os.path.basename(place))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not isinstance(record, Mapping) or "id" not in record:
            merger.add_apart(run)
        elif record.get("this_run_only") is True and not run.messages:
            merger.add_exact_update(run)
        elif run.messages or run.labels or run.success is not None or "status" not in record:
            merger.add(run, record.get("offset"), file=place.rpartition(":")[0])
    return merger.finish()


def _records(sources: Iterable[RunSource]) -> Iterator[tuple[str, object]]:
    for position, source in enumerate(sources, start=1):
        if not isinstance(source, str | os.PathLike):
            yield f"run {position}", source
            continue
        for path in expand(Path(source)):
            for line, record in read_records(path):
                yield f"{path}:{line}", record


class _Merger:
    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._branches: defaultdict[str, list[Run]] = defaultdict(list)
        self._updates: list[tuple[Run, bool]] = []
        self._places: Counter[str] = Counter()
        self._files: dict[str, str] = {}

    def add_apart(self, run: Run) -> None:
        """Runs without ids can share a line of a file, as in an array."""
        self._places[run.id] += 1
        self._runs.append(run if (count := self._places[run.id]) == 1 else replace(run, id=f"{run.id}#{count}"))

    def add_exact_update(self, line: Run) -> None:
        self._updates.append((line, True))

    def add(self, line: Run, offset: object, file: str) -> None:
        """`offset` is how many messages the writer had logged before, where it says so."""
        branches = self._branches[line.id]
        if line.messages:
            # Two files may each number their runs from 0. Only a log says that it goes on from another.
            if offset is None and self._files.get(line.id, file) != file:
                offset = 0
            self._files[line.id] = file
        if not line.messages:
            self._updates.append((line, False))
        elif not branches or not self._extend(branches[-1], line, offset):
            # The thread was rewound or restarted: keep both versions.
            if branches:
                line = replace(line, id=f"{line.id}#{len(branches) + 1}", thread=line.thread or line.id)
            branches.append(line)
            self._runs.append(line)

    @staticmethod
    def _extend(run: Run, line: Run, offset: object) -> bool:
        known, new = run.messages, line.messages
        if offset != len(known):
            # A worker that has just taken over a thread logs again what it cannot know was logged.
            repeats = offset is not None or new[0].digest == known[0].digest
            start = first_new(known, new) if repeats else None
            if start is not None:
                new = unseen(known, new, start)
            elif repeats and first_new(new, known) is not None and new[0].digest == known[0].digest:
                new = []
            elif offset == 0 or (offset is None and repeats and new[0].role == "system"):
                return False
        known.extend(new)
        _update(run, line)
        return True

    def finish(self) -> list[Run]:
        by_thread = defaultdict(list)
        for run in self._runs:
            by_thread[run.id].append(run)
            if run.thread not in (None, run.id):
                by_thread[run.thread].append(run)
        for update, exact in self._updates:
            if not by_thread[update.id]:
                by_thread[update.id].append(update)
                self._runs.append(update)
            for run in by_thread[update.id]:
                if run.id == update.id or not exact:
                    _update(run, update)
        return self._runs


def _update(run: Run, line: Run) -> None:
    run.labels.update(line.labels)
    run.trial.update(line.trial)
    for index, message in enumerate(run.messages if line.estimated else ()):
        if message.calls and isinstance(extras := line.estimated.get(fingerprint(message)), Mapping):
            run.messages[index] = replace(message, uq={**(message.uq or {}), **extras})
    if line.tools:
        run.tools = list({tool.name: tool for tool in [*(run.tools or ()), *line.tools]}.values())
    if line.success is not None:
        run.success = line.success
    for name in ("task", "group", "agent", "domain", "time", "segment"):
        if getattr(run, name) is None:
            setattr(run, name, getattr(line, name))
