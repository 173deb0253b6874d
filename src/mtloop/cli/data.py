"""The commands that show test sets and make training data."""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from mtloop.cli import options
from mtloop.cli.imports import Join, KeepNames, NamePattern
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, say
from mtloop.harness.core.errors import InputError

if TYPE_CHECKING:
    from mtloop.harness.data.preview import Preview
    from mtloop.harness.data.timed.preview import TimedPreview
    from mtloop.harness.data.training.corpus import WrittenCorpus

_SHOWN = 5
_ROW_KEYS = ("source", "reference", "draft", "document", "other_references")

app = Typer(help="Show how a test set is read; make, filter and select training data.", rich_markup_mode=None)

Output = Annotated[Path, Option("--output", "--out", metavar="PREFIX", help="Writes PREFIX.src, .mt and .pe.")]


@app.command(cls=Command)
def show(
    data: Annotated[str, Argument(metavar="FILE", help="A test set or its name, or a file of times.")],
    pair: Annotated[str | None, Option(metavar="XX-YY", help="By default the file's own, or else en-de.")] = None,
    encoding: options.Encoding = "utf-8",
    column: options.Columns = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Show N segments: by default 5, with --json all.")
    ] = None,
    timed: Annotated[bool, Option("--timed", help="Show it only as `mtloop import timed` reads it.")] = False,
    name_pattern: NamePattern = None,
    join: Join = None,
    keep_names: KeepNames = False,
    json: options.Json = False,
) -> None:
    """Say how a test set or a file of times is read, and what is skipped and why."""
    from mtloop.harness.data.formats.registry import ROLES
    from mtloop.harness.data.preview import Preview
    from mtloop.harness.data.testset import parse_columns
    from mtloop.harness.data.timed import files
    from mtloop.harness.data.timed.preview import TimedPreview, preview_if_timed

    columns = parse_columns(column, list(dict.fromkeys([*ROLES, *files.ROLES])))
    reading = files.TimedOptions(
        pair=pair, columns=columns, encoding=encoding, name_pattern=name_pattern, join=join, keep_names=keep_names
    )
    if timed or name_pattern or join or keep_names or columns.keys() - ROLES:
        _print_times(data, TimedPreview(data, reading), limit, json)
        return
    times = preview_if_timed(data, reading)
    if isinstance(times, TimedPreview) and not times.has_sources:
        _print_times(data, times, limit, json)
        return
    try:
        preview = Preview(data, pair, encoding, column)
        (_print_rows if json else _print_sample)(preview, limit if json else limit or _SHOWN, times)
    except InputError:
        if times is None:
            raise
        if isinstance(times, InputError):
            raise times from None
        _print_times(data, times, limit, json)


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
    from mtloop.api import data
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(pair=pair, tokenized=tokenized, encoding=encoding, limit=limit)
    written = data.synthesize(system, source, reference, output, reading, device)
    _print_written(
        written,
        {
            "source": source,
            "reference": reference,
            "output": output,
            "system": system,
            "pair": pair,
            "tokenized": tokenized,
            "encoding": encoding,
            "limit": limit,
            "device": device,
        },
        json,
    )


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
    from mtloop.api import data
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(pair=pair, tokenized=tokenized, encoding=encoding, limit=limit)
    written = data.round_trip(system, back, reference, output, reading, device)
    _print_written(
        written,
        {
            "reference": reference,
            "back": back,
            "output": output,
            "system": system,
            "pair": pair,
            "tokenized": tokenized,
            "encoding": encoding,
            "limit": limit,
            "device": device,
        },
        json,
    )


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
    from mtloop.api import data
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(encoding=encoding, limit=limit)
    written = data.filter_by_ter(
        source, reference, draft, like_reference, like_draft, output, neighbours, radius, reading
    )
    _print_written(
        written,
        {
            "source": source,
            "draft": draft,
            "reference": reference,
            "like_draft": like_draft,
            "like_reference": like_reference,
            "output": output,
            "neighbours": neighbours,
            "radius": radius,
            "encoding": encoding,
            "limit": limit,
        },
        json,
    )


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
    from mtloop.api import data
    from mtloop.harness.experiments.settings import Reading

    reading = Reading.of(seed=seed, encoding=encoding, limit=limit)
    written = data.select(source, reference, draft, domain, output, top, sample_words, reading)
    _print_written(
        written,
        {
            "source": source,
            "reference": reference,
            "domain": domain,
            "top": top,
            "output": output,
            "draft": draft,
            "sample_words": sample_words,
            "seed": seed,
            "encoding": encoding,
            "limit": limit,
        },
        json,
    )


def _print_written(written: "WrittenCorpus", settings: dict[str, object], as_json: bool) -> None:
    files = {side: str(path) for side, path in written.files.items()}
    if as_json:
        plain = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        print_json({"run": None, "settings": plain, "rows": [{"segments": written.segments} | files]})
    else:
        print_notes(f"Wrote {written.segments:,} lines to {', '.join(files.values())}.")


def _print_rows(preview: "Preview", limit: int | None, times: "TimedPreview | InputError | None") -> None:
    """The rows wait on disk, since the settings come first and a fault at the end must print nothing."""
    with TemporaryFile("w+", encoding="utf-8") as rows:
        for number, record in enumerate(preview.records(limit)):
            row = {key: getattr(record, key) for key in _ROW_KEYS}
            row |= {"terms": list(map(asdict, record.terms))} if record.terms else {}
            rows.write(",\n" * bool(number) + json.dumps(row, ensure_ascii=False))
        for sentence in [*preview.summary(), *_of_times(times)]:
            say(sentence)
        timed = {} if times is None or isinstance(times, InputError) else {"timed": times.settings()}
        settings = json.dumps(preview.settings(limit) | timed, ensure_ascii=False)
        sys.stdout.write(f'{{"run": null, "settings": {settings}, "rows": [\n')
        rows.seek(0)
        shutil.copyfileobj(rows, sys.stdout)
        print("\n]}", flush=True)


def _of_times(times: "TimedPreview | InputError | None") -> list[str]:
    """For a file that is a test set, and may hold times too."""
    if isinstance(times, InputError):
        return [f"`mtloop import timed` would refuse it. {times}"]
    return [*times.summary(), "--timed shows its times."] if times else []


def _print_times(name: str, times: "TimedPreview", limit: int | None, as_json: bool) -> None:
    if as_json:
        for sentence in times.summary():
            say(sentence)
        settings = {"data": name, "limit": limit, "timed": times.settings()}
        print_json({"run": None, "settings": settings, "rows": times.rows(limit)})
        return
    print_notes(*times.summary())
    for number, row in enumerate(times.rows(limit or _SHOWN), 1):
        known = {role: f"{one:.10g}" if isinstance(one, float) else one for role, one in row.items() if one is not None}
        print()
        print_notes(f"Time {number}", *(f"  {role:<10}  {one or '(empty)'}" for role, one in known.items()))


def _print_sample(preview: "Preview", limit: int | None, times: "TimedPreview | InputError | None") -> None:
    records = list(preview.records(limit))
    print_notes(*preview.summary(), *_of_times(times))
    for number, record in enumerate(records, 1):
        texts = [("source", record.source), ("draft", record.draft), ("reference", record.reference)]
        texts += [("also", text) for text in record.other_references]
        print()
        print_notes(
            f"Segment {number}" + (f", in {record.document}" if record.document else ""),
            *(f"  {role:<9}  {text or '(empty)'}" for role, text in texts if text is not None),
        )
