"""Placeholders, which stand in a text for its inline codes: `<1>` and `</1>` for a pair, and `<2/>` for one alone."""

import re

PLACEHOLDER = r"<(?:[1-9][0-9]{0,3}/?|/[1-9][0-9]{0,3})>"

_placeholder = re.compile(PLACEHOLDER)


def placeholders(text: str) -> tuple[str, ...]:
    return tuple(_placeholder.findall(text))


def are_intact(text: str, source: str) -> bool:
    """Whether `text` has just the placeholders of `source`, with its pairs closed and nested if the source's are."""
    found, wanted = placeholders(text), placeholders(source)
    return sorted(found) == sorted(wanted) and (_are_nested(found) or not _are_nested(wanted))


def _are_nested(tags: tuple[str, ...]) -> bool:
    awaited = []
    for tag in tags:
        if tag.startswith("</"):
            if not awaited or awaited.pop() != tag:
                return False
        elif not tag.endswith("/>"):
            awaited.append(f"</{tag[1:]}")
    return not awaited
