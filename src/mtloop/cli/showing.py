"""What `mtloop data show` prints. The data is read to its end first, so a refused file prints nothing."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import fields
from tempfile import TemporaryFile
from typing import Any

from mtloop.cli.printing import print_notes, say
from mtloop.harness.data.dataset import Dataset, Record
from mtloop.harness.data.opening import open_data, own_pair, parse_columns
from mtloop.harness.pair import Pair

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
