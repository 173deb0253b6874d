"""The commands that list the simulated editors, fit one to people, and check them against people."""

import inspect
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_layout, print_notes, print_tables
from mtloop.harness.core.fields import Json
from mtloop.harness.reports.tables import Table, key_text

Person = Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's dialogues.")]

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def editors(context: typer.Context, json: options.Json = False) -> None:
    """List the simulated editors."""
    if context.invoked_subcommand is not None:
        context.obj = json
        return
    from mtloop.harness.editors.editor import DEFAULT_ROUNDS, editor_kinds
    from mtloop.harness.plugins.names import options_of
    from mtloop.harness.plugins.user_code import blaming

    rows: list[Json] = []
    for kind, load in sorted(editor_kinds().items()):
        with blaming(f"The editor {kind}"):
            factory = load()
        rounds, about = getattr(factory, "rounds", DEFAULT_ROUNDS), (inspect.getdoc(factory) or "").partition("\n")[0]
        rows.append({"editor": kind, "rounds": rounds, "options": list(options_of(factory)), "description": about})
    if json:
        print_json({"run": None, "settings": {}, "rows": rows})
        return
    columns = [key_text("Editor", "editor"), key_text("Rounds", "rounds"), key_text("Options", "options")]
    spelled = [row | {"options": " ".join(f"{name}=…" for name in row["options"])} for row in rows]
    print_tables([Table("Simulated editors", [*columns, key_text("What it does", "description")], [spelled])])
    print_notes("Give one to `mtloop simulate --editor`. A Python class of your own is FILE.py:Class.")


@app.command(cls=Command)
def fit(
    context: typer.Context,
    run: Annotated[list[str], typer.Option("--run", metavar="RUN", help="An imported run or a study. Repeatable.")],
    person: Person = None,
    output: Annotated[Path, typer.Option("--output", "--out", metavar="FILE", help="The model.")] = Path("editor.json"),
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Fit the editor human-like to people's dialogues."""
    from mtloop.api.editors import fit_editor

    fitted = fit_editor(output, run, person=person, db=db)
    if json or context.obj:
        print_json(fitted)
        return
    (row,) = fitted["rows"]
    print_notes(
        f"Fitted to {row['steps']:,} steps in {row['dialogues']:,} dialogues of {', '.join(row['people'])}.",
        row.get("caveat", ""),
        f"Use it as: --editor human-like:model={output}",
    )


@app.command(cls=Command)
def check(
    context: typer.Context,
    editor: Annotated[list[str], typer.Option("--editor", metavar="EDITOR", help="As for simulate. Repeatable.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help="An imported run or a study.")],
    person: Person = None,
    cost: options.Cost = "paper",
    draws: Annotated[int, typer.Option(metavar="N", help="How often each editor revises each text.")] = 5,
    seed: options.Seed = 0,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Measure, step by step, how far editors' revisions are from people's."""
    from mtloop.api.editors import check_editors
    from mtloop.harness.experiments.editor_check import check_layout

    with redirect_stdout(sys.stderr):  # an editor may print
        checked = check_editors(editor, run, person=person, db=db, cost=cost, draws=draws, seed=seed)
    if json or context.obj:
        print_json(checked)
    else:
        print_layout(check_layout(checked))
