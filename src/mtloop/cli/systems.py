"""The commands that list the kinds of system, and that check one."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from json import dumps
from typing import Annotated, Any

import typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, print_table
from mtloop.harness.reports.tables import Column, Row, text

_SHOWN_CHARACTERS = 400

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def systems(context: typer.Context, json: options.Json = False) -> None:
    """List the kinds of system, and their options."""
    if context.invoked_subcommand is not None:
        context.obj = json
        return
    from mtloop.harness.plugins.names import OWN_CLASS, kinds

    rows = [{"system": kind} | _described(load) for kind, load in sorted(kinds().items())]
    own = {"uses": "template", "options": {"class": None}, "description": "A class of your own, with its own options."}
    rows.append({"system": OWN_CLASS} | own)
    if json:
        print_json({"run": None, "settings": {}, "rows": rows})
        return
    columns = [text("Kind", "system"), text("Uses", "uses"), text("What it does", "description")]
    print_table("Kinds of system", columns, [rows])
    print_table("Their options", [text("Kind", "system"), Column("Options", _spelled, left=True)], [rows])
    print_notes(
        "Name one as KIND or KIND:key=value,key=value, such as lcd:beam=10,order=free. All take name=LABEL.",
        "A Python class of your own is FILE.py:Class. `mtloop systems check SYSTEM` says which rules a system breaks.",
    )


@app.command(cls=Command)
def check(
    context: typer.Context,
    system: Annotated[str, typer.Argument(metavar="SYSTEM", help="As for --system.")],
    pair: options.Pair = "en-de",
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Put a system through the hard cases of decoding. Exits 1 if it breaks any."""
    from mtloop.api.systems import check_system

    with redirect_stdout(sys.stderr):  # a system may print
        checked = check_system(system, pair=pair, device=device)
    if json or context.obj:
        print_json(checked)
    else:
        _print_findings(checked["settings"], checked["rows"])
    if any(row["result"] == "broken" for row in checked["rows"]):
        raise typer.Exit(1)


def _print_findings(settings: Row, rows: list[Row]) -> None:
    columns = [text("Input", "input"), text("Right result", "right"), text("Found", "result"), text("Why", "reason")]
    print_table(f"{settings['system']}, {settings['pair']}, uses {settings['uses']}", columns, [rows])
    for row in rows:
        if row["result"] == "broken":
            sides = [f"  {side:8}{_shortened(trial[side])}" for trial in row["trials"] for side in trial]
            print_notes(f"{row['input']}: {row['reason']}", *sides)
            print()
    counts = Counter({"passed": 0, "broken": 0})
    counts.update(row["result"] for row in rows)
    print_notes(", ".join(f"{count} {result}" for result, count in counts.items()) + ".")


def _shortened(wire: Row) -> str:
    whole, half = dumps(wire, ensure_ascii=False), _SHOWN_CHARACTERS // 2
    return whole if len(whole) <= _SHOWN_CHARACTERS else f"{whole[:half]} … {whole[-half:]}"


def _described(load: Callable[[], Any]) -> Row:
    from mtloop.harness.plugins.names import Named, options_of

    try:
        factory = load()
        defaults = {name: _default(option) for name, option in options_of(factory).items()}
        uses = Named("", factory, {}).uses
    except Exception as error:  # anyone may install a kind, and its import may raise anything
        fault = f"{type(error).__name__}: {error}"
        return {"uses": None, "options": {}, "description": f"Does not load ({fault})", "error": fault}
    return {"uses": uses, "options": defaults, "description": (inspect.getdoc(factory) or "").partition("\n")[0]}


def _default(option: inspect.Parameter) -> object:
    return option.default if isinstance(option.default, str | int | float) else None


def _spelled(row: Row) -> str:
    return "  ".join(f"{name}={'…' if value is None else value}" for name, value in row["options"].items())
