"""Which system of a simulated run stands for which in a run of people."""

from collections.abc import Mapping, Sequence

from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.comparison import Comparison, Entry

Matches = Mapping[str, str] | Sequence[str]  # simulated systems and their counterparts, or OURS=THEIRS for each
_IMTLAB_NAMES = {"lcd": "dba"}


def matched(simulated: Comparison, people: Comparison, given: Matches) -> list[tuple[Entry, Entry, str]]:
    """With what matched them. The user's word comes first, then names, then kinds that leave no doubt."""
    found: dict[str, tuple[Entry, str]] = {}
    for ours, theirs in _pairs(given):
        one, other = _named(simulated, ours), _named(people, theirs)
        if one.label in found or any(other is taken for taken, _ in found.values()):
            raise InputError(f"--match names {ours} or {theirs} twice: match each system once.")
        found[one.label] = other, "--match"
    for how in ("name", "kind"):
        used = [other.label for other, _ in found.values()]
        left = [(one, key) for one, key in _keys(simulated, how) if one.label not in found]
        right = [(other, key) for other, key in _keys(people, how) if other.label not in used]
        for one, key in left:
            fitting = [other for other, its_key in right if its_key == key]
            if key and len(fitting) == 1 and sum(its_key == key for _, its_key in left) == 1:
                found[one.label] = fitting[0], how
    if not found:
        names = [", ".join(entry.arm.system for entry in side.entries) for side in (simulated, people)]
        raise InputError(f"No system of {names[0]} matches one of {names[1]}: give --match SIMULATED=PEOPLES.")
    return [(one, *found[one.label]) for one in simulated.entries if one.label in found]


def _pairs(given: Matches) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return list(given.items())
    # A system's options have = in them too.
    parts = [text.rpartition("=") for text in ([given] if isinstance(given, str) else given)]
    if not all(ours and theirs for ours, _, theirs in parts):
        raise InputError("--match takes a simulated system and its counterpart: write it as lcd=dba.")
    return [(ours, theirs) for ours, _, theirs in parts]


def _named(side: Comparison, name: str) -> Entry:
    if found := [entry for entry in side.entries if name in (entry.label, entry.arm.system)]:
        return found[0]
    offered = ", ".join(entry.arm.system for entry in side.entries)
    raise InputError(f"Run {side.runs[0].id} has no system {name}: give --match one of {offered}.")


def _keys(side: Comparison, how: str) -> list[tuple[Entry, str]]:
    settings, names = side.settings, [entry.arm.system for entry in side.entries]
    if how == "name":
        return list(zip(side.entries, names, strict=True))
    if side.experiment == "study":
        # To post-edit an interactive system's first response is not to work with that system.
        names = [
            (one["system"] or "") * ((one["task"] == "interactive") == (entry.arm.uses in ("prefix", "template")))
            for entry, one in zip(side.entries, settings["conditions"], strict=True)
        ]
    elif settings.get("named"):
        names = [text or name for text, name in zip(settings["named"], names, strict=True)]
    kinds = [_kind(name) for name in names]
    return [(entry, _IMTLAB_NAMES.get(kind, kind)) for entry, kind in zip(side.entries, kinds, strict=True)]


def _kind(named: str) -> str:
    """A user's class is a kind of its own."""
    kind = named.partition(":")[0].strip().lower()
    return named.partition(",")[0] if kind == "python" or "." in kind else kind
