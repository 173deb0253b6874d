"""The commands that show test sets and make training data."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from mtloop.cli import options
from mtloop.cli.command import Command
from mtloop.cli.printing import print_json, print_notes

app = Typer(help="Show how a test set is read; make, filter and select training data.", rich_markup_mode=None)

Output = Annotated[Path, Option("--output", "--out", metavar="PREFIX", help="Writes PREFIX.src, .mt and .pe.")]


@app.command(cls=Command)
def show(
    data: Annotated[str, Argument(metavar="FILE", help="A test set in any format that --data takes, or its name.")],
    pair: Annotated[str | None, Option(metavar="XX-YY", help="By default the file's own, or else en-de.")] = None,
    encoding: options.Encoding = "utf-8",
    column: options.Columns = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Show N segments: by default 5, with --json all.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Say how a test set is read, and what is skipped and why."""
    from mtloop.cli.showing import show_data

    show_data(data, pair, encoding, column, limit, json)


@app.command(cls=Command)
def synthesize(
    source: options.Source,
    reference: options.Reference,
    output: Output,
    system: options.System = "transformer",
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Make triplets from parallel text, by translating its source."""
    _step("synthesize", **locals())


@app.command(cls=Command)
def round_trip(
    reference: Annotated[Path, Option(metavar="FILE", help="Text in the target language, one sentence a line.")],
    back: Annotated[str, Option(metavar="SYSTEM", help="The system that translates it into the source language.")],
    output: Output,
    system: options.System = "transformer",
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Make triplets from text in the target language, by translating it there and back."""
    _step("round_trip", **locals())


@app.command("filter", cls=Command)
def filter_by_ter(
    source: options.Source,
    draft: options.Draft,
    reference: options.Reference,
    like_draft: Annotated[Path, Option(metavar="FILE", help="Real drafts.")],
    like_reference: Annotated[Path, Option(metavar="FILE", help="Their real post-edits.")],
    output: Output,
    neighbours: Annotated[int, Option(metavar="N", min=1, max=1000, help="To keep for each real triplet.")] = 1,
    radius: Annotated[float, Option(metavar="X", min=0, help="How far off they may be, in deviations.")] = 1.0,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    json: options.Json = False,
) -> None:
    """Keep the synthetic triplets whose TER statistics are nearest to those of real ones."""
    _step("filter_by_ter", **locals())


@app.command(cls=Command)
def select(
    source: options.Source,
    reference: options.Reference,
    domain: Annotated[Path, Option(metavar="FILE", help="Text of the wanted domain, in the target language.")],
    top: Annotated[int, Option(metavar="N", min=1, help="How many lines to keep.")],
    output: Output,
    draft: options.MaybeDraft = None,
    sample_words: Annotated[int, Option(metavar="N", min=1, help="The most for each language model.")] = 1_000_000,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    json: options.Json = False,
) -> None:
    """Keep the lines that are most like a domain, by Moore-Lewis selection with 5-gram models."""
    _step("select", **locals())


def _step(name: str, json: bool, **settings: Any) -> None:
    from mtloop.api import preparing
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(**{key: value for key, value in settings.items() if key in Reading.model_fields})
    own = {key: value for key, value in settings.items() if key not in Reading.model_fields}
    row = getattr(preparing, name)(**own, reading=reading)
    if json:
        plain = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        print_json({"run": None, "settings": plain, "rows": [row]})
    else:
        print_notes(f"Wrote {row.pop('segments'):,} lines to {', '.join(row.values())}.")
