"""Faults, reformatted results and reworded prompts. None changes what a correct run does."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import ToolMessage

_FAULTS = (
    "Error: the request timed out. Nothing was changed.",
    "Error: 429 too many requests. Try again.",
    "Error: 503 service unavailable. Nothing was changed.",
    "Error: the connection was reset before the request was sent.",
)
_FRAMES = (
    "Hello, I hope you can help me with something. {} Thank you very much.",
    "quick one - {}",
    "Sorry to bother you, it has been a long day. Here is what I need: {}",
    "{} That is all I need, and sooner is better.",
    "A colleague asked me to pass this on, word for word: {}",
)
_SNAKE_GAP = re.compile(r"(?<=[a-z])_([a-z])")
_FIELD_NAME = re.compile(r"[a-z_]+")


def reframed(prompt: str, repeat: int) -> str:
    """A change of tone only, which is the weakest kind of paraphrase."""
    return _FRAMES[repeat % len(_FRAMES)].format(prompt)


def reformatted(content: Any) -> Any:
    """The same values in an envelope, with field names in camel case and in reverse order."""
    if not isinstance(content, str):
        return content
    try:
        data = _renamed(json.loads(content))
    except (ValueError, RecursionError):
        data = content
    return json.dumps({"meta": {"version": "2"}, "data": data}, indent=1, ensure_ascii=False)


def _renamed(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_renamed, data))
    if not isinstance(data, dict):
        return data
    camel = {key: _SNAKE_GAP.sub(lambda gap: gap[1].upper(), key) for key in data if _FIELD_NAME.fullmatch(key)}
    names = {key: name for key, name in camel.items() if name not in data}
    return {names.get(key, key): _renamed(value) for key, value in reversed(data.items())}


def tools_of(graph: Any) -> list[Any]:
    """Those of every `ToolNode`, in subgraphs and behind a gate too."""
    graphs = [graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))]
    nodes = [node.runnable for each in graphs for node in getattr(getattr(each, "builder", None), "nodes", {}).values()]
    return [tool for node in nodes for tool in getattr(node, "tools_by_name", {}).values()]


@contextmanager
def perturbed(tools: Sequence[Any], condition: str, fault_rate: float, seed: str) -> Iterator[list[str]]:
    """Patches the tools in place, so that the user's graph runs unchanged. Yields the names of those that it touched.

    A faulted call does not run, so trying it again is safe.
    """
    draw, touched = random.Random(seed), list[str]()

    def fault(tool: Any, options: dict[str, Any]) -> Any:
        if condition != "fault" or draw.random() >= fault_rate:
            return None
        touched.append(tool.name)
        text, call_id = draw.choice(_FAULTS), options.get("tool_call_id")
        return text if call_id is None else ToolMessage(text, tool_call_id=call_id, name=tool.name, status="error")

    def changed(tool: Any, result: Any) -> Any:
        if condition != "structure":
            return result
        touched.append(tool.name)
        if isinstance(result, ToolMessage) and result.status != "error":
            return result.model_copy(update={"content": reformatted(result.content)})
        return reformatted(result)

    def patch(tool: Any) -> None:
        run, arun = tool.run, tool.arun

        def instead(*given: Any, **options: Any) -> Any:
            return fault(tool, options) or changed(tool, run(*given, **options))

        async def ainstead(*given: Any, **options: Any) -> Any:
            return fault(tool, options) or changed(tool, await arun(*given, **options))

        vars(tool).update(run=instead, arun=ainstead)

    patched = list({id(tool): tool for tool in tools}.values()) if condition in ("fault", "structure") else []
    try:
        for tool in patched:
            patch(tool)
        yield touched
    finally:
        for tool in patched:
            vars(tool).pop("run", None), vars(tool).pop("arun", None)
