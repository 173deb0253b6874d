"""Writes each person's translations into a copy of the XLIFF file that the text came from."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import Address, Translation
from mtloop.harness.data.export import Bilingual, document, make_folder, new_file
from mtloop.harness.data.formats.xliff_copy import Copy, translated_copy
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.work import person_order
from mtloop.studies.design.design import Original
from mtloop.studies.design.study_file import sha256_of
from mtloop.studies.study import Study

_OTHER_TEXTS = Path("other-texts.xlf")


@dataclass(frozen=True)
class _PersonalCopy:
    name: Path  # such as P01/manual.xlf
    copy: Copy
    segments: int  # that the text has for a person to translate


def write_copies(
    store: Store, study: Study, done: Sequence[Translation], form: Bilingual, output: Path | None, moved: Sequence[Path]
) -> list[str]:
    """Texts that were no XLIFF go into one more file, in `form`. Returns what the user should be told."""
    copies = list(_copies(store, study, moved))
    files = {one.name: one.copy.content.decode() for one in copies}
    covered = {at for original in study.design.originals for at in _addresses(original)}
    if others := [one for one in done if int(one.properties["segment"]) - 1 not in covered]:
        files[_OTHER_TEXTS] = document(others, study.pair, form)
    _write(files, output)
    told = [f"Wrote {len(done):,} translations to {output}, in {len(files):,} file{'s' * (len(files) > 1)}."]
    version = ["A copy keeps its original's version of XLIFF, whatever --format says."] * (form == "xliff2")
    return [*told[: bool(output)], *version, *(sentence for one in copies for sentence in _shortcomings(one))]


def _write(files: Mapping[Path, str], output: Path | None) -> None:
    """All or none, so that none is in the way of another try."""
    is_folder = output and (output.is_dir() or not output.suffix.lower().endswith(("xlf", "xliff")))
    if len(files) > 1 and not is_folder:
        raise InputError(f"There are {len(files):,} files, one for each person and text: give --output a folder.")
    if output is None:
        sys.stdout.writelines(files.values())
        return
    with ExitStack() as written:
        for name, text in files.items():
            make_folder((path := output / name if is_folder else output).parent)
            file = written.enter_context(new_file(path))
            file.write(text)
            file.close()


def _shortcomings(one: _PersonalCopy) -> Iterator[str]:
    if left := one.segments - one.copy.written:
        yield f"{one.name} is not finished: {left:,} of its {one.segments:,} segments are as in the original."
    if mended := one.copy.mended:
        yield (
            f"{one.name} had tags missing or out of order ({len(mended):,}, the first in unit {mended[0][0]}): "
            "they were put right by rule, and those segments are marked as unfinished."
        )


def _addresses(original: Original) -> dict[int, Address]:
    """By the position of the segment."""
    return dict(enumerate(original.addresses, original.first))


def _copies(store: Store, study: Study, moved: Sequence[Path]) -> Iterator[_PersonalCopy]:
    """One for each person and XLIFF text that they have finished a segment of. `moved` are the files' new places."""
    texts: dict[str, dict[int, str]] = defaultdict(dict)
    for arm in study.arms:
        for dialogue in store.dialogues(arm.id).values():
            texts[dialogue.editor][dialogue.segment.position] = dialogue.closing.text
    names = Counter[str]()
    for original in study.design.originals:
        addresses, path, name = _addresses(original), _found(original, moved), Path(original.path).name
        names[name.casefold()] += 1
        name = name if names[name.casefold()] == 1 else f"{names[name.casefold()]}-{name}"
        given = sum(bool(study.segments[position].source) for position in addresses)
        for person in sorted(texts, key=person_order):
            if theirs := {addresses[at]: text for at, text in texts[person].items() if at in addresses}:
                yield _PersonalCopy(Path(person, name), translated_copy(path, study.pair, theirs), given)


def _found(original: Original, moved: Sequence[Path]) -> Path:
    """In a file that has changed, a translation might land in another unit."""
    there = Path(original.path)
    for path in (there, *moved):
        if path.is_file() and sha256_of(path) == original.sha256:
            return path
    fault = "has changed since the study was created" if there.is_file() else "is no longer there"
    raise InputError(
        f"{there} {fault}{', and no --original is that file' * bool(moved)}: restore it, name an unchanged copy with "
        "`mtloop study export --original`, or give --format tmx."
    )
