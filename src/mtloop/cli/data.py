"""The commands that show test sets and make training data."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any

from typer import Argument, Option, Typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, say
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Dataset, Record
from mtloop.harness.data.opening import open_data, own_pair, parse_columns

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
    from mtloop.api import data
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(**{key: value for key, value in settings.items() if key in Reading.model_fields})
    own = {key: value for key, value in settings.items() if key not in Reading.model_fields}
    row = getattr(data, name)(**own, reading=reading)
    if json:
        plain = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        print_json({"run": None, "settings": plain, "rows": [row]})
    else:
        print_notes(f"Wrote {row.pop('segments'):,} lines to {', '.join(row.values())}.")


_USUAL_PAIR = Pair("en", "de")
_SHOWN = 5
_KEYS = [field.name for field in fields(Record)]


def show_data(
    name: str, pair: str | None, encoding: str, column: list[str] | None, limit: int | None, as_json: bool
) -> None:
    columns = parse_columns(column)
    used = own_pair(name, _USUAL_PAIR, encoding, columns) if pair is None else Pair.parse(pair)
    dataset = open_data(name, used, encoding, columns)
    if pair is None and used != _USUAL_PAIR:
        dataset.account.notes.append(f"The pair {used} follows from the file: give other commands --pair {used}.")
    settings = {"data": name, "pair": str(used), "encoding": encoding, "columns": columns, "limit": limit}
    if as_json:
        _print_rows(dataset, settings, limit)
    else:
        _print_sample(dataset, settings, limit or _SHOWN)


def _print_rows(dataset: Dataset, settings: dict[str, Any], limit: int | None) -> None:
    with TemporaryFile("w+", encoding="utf-8") as rows:
        for number, record in enumerate(_first(dataset, limit, settings)):
            rows.write(
                ",\n" * bool(number) + json.dumps({key: getattr(record, key) for key in _KEYS}, ensure_ascii=False)
            )
        account = dataset.account
        skipped = [{"reason": why, "count": count, "first": first} for why, (count, first) in account.skipped.items()]
        settings |= {"format": account.format, "notes": account.notes, "skipped": skipped}
        for sentence in _account(dataset, settings):
            say(sentence)
        sys.stdout.write(f'{{"run": null, "settings": {json.dumps(settings, ensure_ascii=False)}, "rows": [\n')
        rows.seek(0)
        shutil.copyfileobj(rows, sys.stdout)
        print("\n]}", flush=True)


def _print_sample(dataset: Dataset, settings: dict[str, Any], limit: int) -> None:
    records = list(_first(dataset, limit, settings))
    print_notes(*_account(dataset, settings))
    for number, record in enumerate(records, 1):
        texts = [("source", record.source), ("draft", record.draft), ("reference", record.reference)]
        texts += [("also", text) for text in record.other_references]
        print()
        print_notes(
            f"Segment {number}" + (f", in {record.document}" if record.document else ""),
            *(f"  {role:<9}  {text or '(empty)'}" for role, text in texts if text is not None),
        )


def _first(dataset: Dataset, limit: int | None, counts: dict[str, Any]) -> Iterator[Record]:
    """Counts all the records into `counts`, whatever the limit."""
    counts |= {"segments": 0, "references": 0, "drafts": 0}
    for record in dataset.records:
        counts["segments"] += 1
        counts["references"] += record.reference is not None
        counts["drafts"] += record.draft is not None
        if limit is None or counts["segments"] <= limit:
            yield record


def _account(dataset: Dataset, settings: dict[str, Any]) -> list[str]:
    account = dataset.account
    segments, references, drafts = (settings[key] for key in ("segments", "references", "drafts"))
    skipped = [f"Skipped {count:,} {why}, the first at {first}." for why, (count, first) in account.skipped.items()]
    return [
        f"{dataset.name} is read as {account.format}, {settings['pair']}: {segments:,} segment{'s' * (segments != 1)}, "
        f"{references:,} with a reference and {drafts:,} with a draft.",
        *account.notes,
        *(skipped or ["Nothing was skipped."]),
    ]
