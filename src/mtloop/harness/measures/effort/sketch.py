"""A few hashes of the sentences that rates were fitted on, by which a check knows them again in any database."""

import hashlib
from collections.abc import Iterable

from mtloop.harness.measures.effort.model import EffortModel

_KEPT = 24  # of each study. A tenth of its sentences then has one of them 9 times in 10.
_LONG = 30  # characters: shorter sentences recur in unrelated texts


def sketch_of(studies: Iterable[Iterable[str]], adjusted: EffortModel | None = None) -> str:
    """For `fitted_on["sketch"]`, from each study's sources. Adjusted rates keep the sentences of their start."""
    kept = {one for sources in studies for one in sorted(_hashes(sources))[:_KEPT]}
    return " ".join(sorted(kept | (_sketch_in(adjusted) if adjusted else set())))


def was_fitted_on(model: EffortModel, sources: Iterable[str]) -> bool | None:
    """Whether on any of these sentences. None if its file does not say."""
    sketch = _sketch_in(model)
    return not sketch.isdisjoint(map(_hash, sources)) if sketch else None


def _sketch_in(model: EffortModel) -> set[str]:
    return set(str(model.fitted_on.get("sketch", "")).split())


def _hashes(sources: Iterable[str]) -> set[str]:
    distinct = set(sources)
    return set(map(_hash, [one for one in distinct if len(one) >= _LONG] or distinct))


def _hash(source: str) -> str:
    return hashlib.sha256("".join(source.split()).encode()).hexdigest()[:12]
