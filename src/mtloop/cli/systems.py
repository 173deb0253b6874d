"""The command that lists the kinds of system."""

import inspect

from mtloop.cli import options
from mtloop.cli.printing import print_json, print_notes, print_table
from mtloop.harness.presenting.table import Column, Row, text


def systems(json: options.Json = False) -> None:
    """List the kinds of system, and their options."""
    from mtloop.harness.naming import kinds, options_of
    from mtloop.harness.protocol import uses_of

    rows = []
    for kind, load in sorted(kinds().items()):
        factory = load()
        defaults = {name: _default(option) for name, option in options_of(factory).items()}
        description = (inspect.getdoc(factory) or "").partition("\n")[0]
        rows.append({"system": kind, "uses": uses_of(factory), "options": defaults, "description": description})
    if json:
        print_json({"run": None, "settings": {}, "rows": rows})
        return
    columns = [text("Kind", "system"), text("Uses", "uses"), text("What it does", "description")]
    print_table("Kinds of system", columns, [rows])
    print_table("Their options", [text("Kind", "system"), Column("Options", _spelled, left=True)], [rows])
    print_notes("Name one as KIND or KIND:key=value,key=value, such as lcd:beam=10,order=free. All take name=LABEL.")


def _default(option: inspect.Parameter) -> object:
    return option.default if isinstance(option.default, str | int | float) else None


def _spelled(row: Row) -> str:
    return "  ".join(f"{name}={'…' if value is None else value}" for name, value in row["options"].items())
