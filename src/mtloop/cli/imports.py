"""The commands that bring in what was made elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, print_report

app = Typer(help="Bring in what was made elsewhere.", rich_markup_mode=None)


@app.command(cls=Command)
def scores(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, JSONL, or one number a line.")],
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Its number; by default the latest.")] = None,
    column: Annotated[str, Option(metavar="NAME", help="The column that holds the scores.")] = "score",
    name: Annotated[str | None, Option("--name", metavar="NAME", help="In reports; by default the column's.")] = None,
    system: Annotated[str | None, Option("--system", metavar="SYSTEM", help="For rows that name none.")] = None,
    rater: Annotated[str, Option(metavar="NAME", help="For rows that name none. Raters are averaged.")] = "",
    encoding: options.Encoding = "utf-8",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Attach a score for each segment, such as ratings or COMET, to a run."""
    from mtloop.api.imports import attach_score_file
    from mtloop.harness.reports.imported_scores import ScoreFile

    attached = attach_score_file(ScoreFile(file, encoding, column, name, system, rater), run, db)
    if json:
        print_json(attached)
        return
    (row,) = attached["rows"]
    print_notes(
        f"Attached {row['scores']:,} scores to run {attached['run']} as {row['name']}.",
        f"{row['empty']:,} rows had no score." if row["empty"] else "",
        f"{row['replaced']:,} replaced earlier ones. To keep both, name each --rater." if row["replaced"] else "",
    )


@app.command(cls=Command)
def imtlab(
    files: Annotated[list[Path], Argument(metavar="FILE…", help="Logs named SYSTEM_PAIR.json, plain or .gz.")],
    source: options.Source,
    reference: options.References,
    pair: options.Pair,
    editor: Annotated[str | None, Option(metavar="NAME", help="The person; by default each file's folder.")] = None,
    cost: options.Cost = "paper",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Store IMTLab's logs of people as a run. Logs on the same texts join one run."""
    from mtloop.api.imports import import_imtlab

    print_report(import_imtlab(files, source, reference, pair=pair, editor=editor, cost=cost, db=db), json)


NamePattern = Annotated[
    str | None, Option(metavar="PATTERN", help="What the names of timed files say, such as {person}_{condition}.")
]
Join = Annotated[
    Path | None, Option(metavar="FILE", help="A table with the condition of each timed file, document or segment.")
]
KeepNames = Annotated[bool, Option("--keep-names", help="Keep people's names. By default they become P01, P02…")]
_ROLES = (
    "A table's column for person, segment, document, condition, source, draft, final, reference, seconds, "
    "milliseconds, words or keystrokes."
)


@app.command(cls=Command)
def timed(
    files: Annotated[
        list[Path], Argument(metavar="FILE…", help="Phrase MXLIFF, PET's .per, CRITT or other tables, or a folder.")
    ],
    column: Annotated[list[str] | None, Option("--column", metavar="ROLE=NAME", help=_ROLES)] = None,
    pair: Annotated[str | None, Option(metavar="XX-YY", help="By default the first file's own, or else en-de.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="CONDITION", help="Test the others against it; by default scratch, or the first.")
    ] = None,
    pool: options.Pool = None,
    cap: options.Cap = None,
    exclude: options.Exclude = None,
    name_pattern: NamePattern = None,
    join: Join = None,
    keep_names: KeepNames = False,
    encoding: options.Encoding = "utf-8",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Store translators' logged times as a run, and report words an hour by engine and by person."""
    from mtloop.api.imports import import_timed

    report = import_timed(
        files,
        pair=pair,
        columns=column,
        baseline=baseline,
        pool=pool,
        cap=cap,
        exclude=exclude,
        name_pattern=name_pattern,
        join=join,
        keep_names=keep_names,
        encoding=encoding,
        db=db,
    )
    print_report(report, json)
