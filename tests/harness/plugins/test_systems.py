import pytest

from mtloop import InputError
from mtloop.harness.plugins.systems import NamedSystem


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("lcd", {}),
        ("LCD: beam = 10, order=free", {"beam": 10, "order": "free"}),
        ("lcd:model=google-t5/t5-base", {"model": ["google-t5/t5-base"]}),
        ('ape:model="a,b ""c""",model=C:\\d=e', {"model": ['a,b "c"', "C:\\d=e"]}),
    ],
)
def test_options(text, options):
    assert (NamedSystem.parse(text).label, NamedSystem.parse(text).options) == (text, options)


def test_every_kind_takes_a_label():
    assert NamedSystem.parse('draft:name="do, nothing"').label == "do, nothing"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lcdd", "no system 'lcdd': choose from ape, bitiimt, .* or give FILE.py:Class"),
        ("lcd:beem=3", "no option beem: choose from model, beam"),
        ("draft:beam=3", "no option beam: choose from name"),
        ("lcd:beam=0", "cannot take beam=0"),
        ("lcd:beam=1,beam=2", "cannot take beam=1,2"),
        ("lcd:order=random", "'template' or 'free'"),
        ("lcd:beam", "write KIND:key=value"),
        ('lcd:model="open', "write KIND:key=value"),
    ],
)
def test_bad_names(text, message):
    with pytest.raises(InputError, match=message):
        NamedSystem.parse(text)
