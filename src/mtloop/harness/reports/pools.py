"""Conditions that the user wants reported as one: --pool NAME=A,B."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from mtloop.harness.core.errors import InputError


def pools_among(given: Sequence[str], conditions: Sequence[str]) -> dict[str, list[str]]:
    """The conditions in each pool, by its name. A member is a condition's name, or a pattern such as m*."""
    pools: dict[str, list[str]] = {}
    for one in given:
        name, _, members = (part.strip() for part in one.partition("="))
        if not name or not members:
            raise InputError(f"{one!r:.60} is no pool: give a name and its conditions, as in --pool 'mt=google,m*'.")
        wanted = [members] if members in conditions else [member.strip() for member in members.split(",")]
        found = {condition for member in wanted for condition in _named(member, conditions)} | {*pools.get(name, ())}
        pools[name] = [condition for condition in conditions if condition in found]
    pooled = [member for members in pools.values() for member in members]
    if twice := [member for member in pooled if pooled.count(member) > 1]:
        raise InputError(f"The condition {twice[0]} is in two pools: leave it out of one.")
    if taken := [name for name in pools if name in conditions and name not in pools[name]]:
        raise InputError(f"The pool {taken[0]} has the name of a condition that is not in it: give it another name.")
    return pools


def _named(member: str, conditions: Sequence[str]) -> list[str]:
    found = [member] if member in conditions else [one for one in conditions if fnmatchcase(one, member)]
    if not found:
        raise InputError(f"There is no condition {member!r:.60} to pool: choose from {', '.join(conditions):.400}.")
    return found
