"""Reads the glossaries and memories of a study's conditions, and looks up each segment in them."""

import logging
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

from mtloop.harness.core.aids import Aids
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.aids.files import read_glossary, read_memory
from mtloop.harness.data.aids.glossary import Glossary
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.harness.experiments.aids import RunAids
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.harness.store.runs import Provenance
from mtloop.studies.design.design import Condition, Design

# The readers name options. A study has keys for some, and none for an aid's encoding.
_ENCODING_REMEDY = re.compile(r"(name its encoding with|give) --encoding.*")
_OPTION = re.compile("--(glossary|memory|pair)")

log = logging.getLogger(__name__)


def aids_by_condition(
    design: Design, file: Path, segments: Sequence[Segment], made: Provenance
) -> list[dict[int, Aids]]:
    """For each condition, by the position of the segment. Empty for one that has no aids."""
    pair = Pair.parse(design.pair)
    texts = [segment for segment in segments if segment.position >= 0]

    def path_of(name: str | None) -> Path | None:
        return file.parent / Path(name).expanduser() if name else None

    @cache
    def glossary(name: str | None) -> Glossary:
        read = read_glossary(path_of(name), pair)
        RunAids(glossary=read).noted_in(copy(made), texts, None)  # warns if no source has a term
        return read

    @cache
    def memory(name: str | None) -> TranslationMemory:
        read = read_memory(path_of(name), pair, tags=design.keeps_tags)
        RunAids(memory=read).noted_in(copy(made), texts, name)  # warns if it holds the references
        return read

    found, mistakes = [], []
    for number, one in enumerate(design.conditions, 1):
        try:
            job = RunAids(glossary(one.glossary), memory(one.memory)).job()
        except InputError as error:
            said = _OPTION.sub(r"the key \1", _ENCODING_REMEDY.sub("save it as UTF-8", str(error)))
            mistakes.append(f"conditions[{number}]: {said}")
            continue
        _warn_of_idle_options(one)
        given = (segment if one.glossary else replace(segment, terms=()) for segment in segments)
        found.append({segment.position: job.aids_for(segment) for segment in given} if one.has_aids else {})
    if mistakes:
        raise InputError(f"{file} names aids that cannot be read. {'; '.join(one.rstrip('.') for one in mistakes)}.")
    return found


def _warn_of_idle_options(condition: Condition) -> None:
    """Or people would be paid to compare a system with itself."""
    options = NamedSystem.parse(condition.system).options if condition.system else {}
    needs = {
        "terms": ("a glossary", condition.glossary),
        "adapt": ("a memory or learn = true", condition.memory or condition.learn),
    }
    for option, (what, given) in needs.items():
        if options.get(option) is True and not given:
            log.warning("In the condition %s, %s=true does nothing: give it %s.", condition.name, option, what)
