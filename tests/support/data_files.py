"""Writes a test set, and reads it as --data does."""

import re
from dataclasses import astuple
from pathlib import Path

import pytest

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.testset import open_data


class Read:
    """With no content, the file is there already."""

    def __init__(self, name, content=None, pair="en-de", encoding="utf-8", **columns):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        dataset = open_data(name, Pair.parse(pair), encoding, columns)
        self.records = list(dataset.records)
        self.pairs = [astuple(one)[:2] for one in self.records]
        self.triples = [astuple(one)[:3] for one in self.records]
        self.dropped_codes = dataset.account.dropped_codes[0]
        self.skipped, self.notes = dataset.account.skipped, " ".join(dataset.account.notes)


def refusal(name, *arguments, **options):
    with pytest.raises(InputError) as caught:
        Read(name, *arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def advised_pairs(message):
    return re.findall(r"--pair ([\w-]+)", message)


def tmx(*units, srclang="en", before=""):
    """A unit is pairs of a language and its text."""
    variants = ("".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit) for unit in units)
    body = "".join(f"<tu>{one}</tu>" for one in variants)
    return f'{before}<tmx version="1.4"><header srclang="{srclang}"/><body>{body}</body></tmx>'


def xliff(body, source="en-US", target="de-DE", namespaces=""):
    return (
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" {namespaces}><file original="a.docx" '
        f'source-language="{source}" target-language="{target}"><body>{body}</body></file></xliff>'
    )


def unit(source, target=None, more="", attributes=""):
    target = "" if target is None else f"<target>{target}</target>"
    return f'<trans-unit id="u" {attributes}><source>{source}</source>{target}{more}</trans-unit>'


def segs(*texts, first=1):
    return "\n".join(f'<seg id="{number}">{text}</seg>' for number, text in enumerate(texts, first))
