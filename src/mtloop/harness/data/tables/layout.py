"""Turns a row into a record, once its columns are known."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtloop.harness.data.dataset import DataFile, Languages, Record
from mtloop.harness.data.language_tags import language_of, pair_of

TEXTS = ("source", "reference", "draft")
LANGUAGES = ("pair", "source language", "target language")


@dataclass(frozen=True)
class Layout:
    places: dict[str, int]  # each role's column, from 0
    other_references: list[int]
    languages: Languages  # as the headings give them

    def record(self, cells: Sequence[str | None]) -> Record:
        source, reference, draft = (self._cell(role, cells) for role in TEXTS)
        others = tuple(text for column in self.other_references if (text := cells[column]))
        return Record(source or "", reference, draft, self._cell("document", cells) or None, others)

    def languages_of(self, cells: Sequence[str | None], file: DataFile, place: str) -> Languages:
        if not self.places.keys() & LANGUAGES:
            return self.languages
        pair = pair_of(written := (self._cell("pair", cells) or "").strip())
        if written and not pair:
            file.doubt("rows whose language pair is not written like en-de, which are read all the same", place)
        source, target = pair or (None, None)
        return (
            language_of(self._cell("source language", cells) or source) or self.languages[0],
            language_of(self._cell("target language", cells) or target) or self.languages[1],
        )

    def _cell(self, role: str, cells: Sequence[str | None]) -> str | None:
        return cells[self.places[role]] if role in self.places else None
