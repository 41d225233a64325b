"""`langgraph-uq rules`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType

from langgraph_uq.cli import options, output
from langgraph_uq.errors import InputError
from langgraph_uq.risk.calibration import Calibration
from langgraph_uq.risk.rules import Rule


def rules(
    file: Annotated[Path, typer.Argument(metavar="CALIBRATION", help="A file that fit wrote.")],
    disable: Annotated[list[str] | None, typer.Option(metavar="ID", help="Switch a rule off, in the file.")] = None,
    enable: Annotated[list[str] | None, typer.Option(metavar="ID", help="Switch it on again.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List a calibration's learned preconditions, or switch some off."""
    if both := set(disable or ()) & set(enable or ()):
        raise InputError(f"rule {min(both)!r} is given to both --disable and --enable")
    calibration = Calibration.load(file)
    switches = dict.fromkeys(disable or (), False) | dict.fromkeys(enable or (), True)
    for rule_id, enabled in switches.items():
        calibration = calibration.with_rule(rule_id, enabled=enabled)
    if switches:
        calibration.save(file)
    if as_json:
        output.print_json([rule.to_dict() for rule in calibration.rules])
    else:
        output.console().print(rules_table(calibration.rules))


def rules_table(listed: Sequence[Rule]) -> RenderableType:
    if not listed:
        return "No rules were learned. A rule needs calls that went bad alike in at least 3 groups."
    rows = ([rule.id, "on" if rule.enabled else "off", str(rule.groups), rule.text] for rule in listed)
    return output.table("Learned preconditions", ("id", "state", "groups", "rule"), rows)
