"""The public API as plain JSON, and what would break a program that was written against an earlier one."""

import dataclasses
import inspect

import typer

import langgraph_uq
from langgraph_uq.cli.app import app

_PLAIN = (str, int, float, bool, type(None))


def public_api():
    described = {}
    for name in dir(langgraph_uq):
        thing = getattr(langgraph_uq, name)
        described[name] = _parameters(thing)
        for member in _members(thing) if inspect.isclass(thing) else ():
            described[f"{name}.{member}"] = _parameters(getattr(thing, member, None))
    for name, command in typer.main.get_command(app).commands.items():
        described[f"langgraph-uq {name}"] = {
            flag: _default(each.default, each.required)
            for each in command.params
            for flag in (*each.opts, *each.secondary_opts)
        }
    return described


def _members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("langgraph_uq")]
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return sorted(name for name in {*fields, *(n for base in ours for n in vars(base))} if not name.startswith("_"))


def _parameters(thing):
    try:
        listed = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {
        {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**", p.KEYWORD_ONLY: p.name}.get(p.kind, f"{at}: {p.name}"): _default(
            p.default, p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        )
        for at, p in enumerate(listed)
    }


def _default(value, required):
    return "required" if required else repr(value) if isinstance(value, _PLAIN) else "optional"


def breaks(released, now):
    for name, parameters in released.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        for parameter, default in parameters.items():
            if parameter not in now[name] or default not in ("required", now[name][parameter]):
                yield f"{name}: {parameter} is gone, has moved, or has another default"
        yield from (
            f"{name}: {p} is new and required"
            for p in now[name].keys() - parameters.keys()
            if now[name][p] == "required"
        )
