"""Repairing fuzzy matches. The texts are model-written."""

import pytest
from hypothesis import given, settings
from support.any_template import texts

from mtloop import Unit
from mtloop.systems.builtin.adaptation.patching import patched


@pytest.mark.parametrize(
    ("old", "target", "new", "expected"),
    [
        ("Valve AB12 is open", "Ventil AB12 ist offen", "Valve CD7 is open", "Ventil CD7 ist offen"),
        ("Up to 2.7GHz", "Bis 2,7 GHz", "Up to 3.15GHz", "Bis 3,15 GHz"),
        ("On 2020-5-12", "Am 12.5.2020", "On 2021-11-7", "Am 7.11.2021"),
        ("Call readFile now", "Rufe readFile auf", "Call openDoor now", "Rufe openDoor auf"),
        ("8 in and 8 out", "8 ein und 8 aus", "8 in and 4 out", "8 ein und 4 aus"),
        ("Open port 80", "打开端口80。", "Open port 443", "打开端口443。"),
        # A word may need translating, 20HP was not copied, and 120 is another number.
        ("The Motor is off", "Der Motor ist aus", "The Pump is off", "Der Motor ist aus"),
        ("20HP, IP20", "15 kW, IP20", "60HP, IP20", "15 kW, IP20"),
        ("Twenty or 20", "Zwanzig oder 120", "Twenty or 30", "Zwanzig oder 120"),
    ],
)
def test_only_what_was_copied_is_replaced(old, target, new, expected):
    repaired = patched(Unit(old, target), new)
    assert repaired.target == expected
    assert repaired.source == (old if expected == target else new)


@settings(max_examples=50)
@given(texts, texts, texts)
def test_a_unit_stays_as_it_is_for_its_own_source_and_never_comes_back_empty(source, target, other):
    assert patched(Unit(source, target), source) == Unit(source, target)
    repaired = patched(Unit(source, target), other)
    assert repaired.source.strip()
    assert repaired.target.strip()
