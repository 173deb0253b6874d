"""From random weights, each kind learns its job, as judged on sentences that it never saw."""

from itertools import permutations
from random import Random

import pytest
from support.toy import LEXICON, TINY, pairs, written

import mtloop
from mtloop import Pair, Request, Template

pytestmark = pytest.mark.slow

EN_DE = Pair.parse("en-de")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def share_right(system, requests, expected):
    found = [response.text for response in mtloop.translate(system, requests)]
    return sum(map(str.__eq__, found, expected)) / len(expected)


@pytest.mark.parametrize("device", DEVICES)
def test_bitiimt_learns_to_fill_blanks(device):
    unseen = pairs(40, seed=1)
    rows = [row for row in pairs(4000) if row not in unseen]
    settings = TINY | {"precision": "bf16" if device == "cuda" else "fp32"}
    mtloop.train("bitiimt", "model", updates=900, stretches=2, device=device, **written(rows), **settings)
    # Only the second word is kept, so the first fill is one word and the second is the rest.
    requests = [
        Request(source=source, pair=EN_DE, template=Template([None, target.split()[1], None]))
        for source, target in unseen
    ]
    assert share_right("bitiimt:model=model", requests, [target for _, target in unseen]) >= 0.8


def triplet(words, formal, typo):
    """Whether "du" must become "sie" shows only in the source, and the other words only in the draft."""
    meant = [*words, "sie" if formal else "du"]
    draft = ["hunt" if word == "hund" and typo else word for word in words]
    return "dear sir" if formal else "hi friend", " ".join(meant), " ".join([*draft, "du"])


def test_ape_learns_one_correction_from_the_source_and_one_from_the_draft():
    orders = list(permutations(LEXICON.values(), 3))
    Random(0).shuffle(orders)
    unseen, seen = [words for words in orders[:24] if "hund" in words], orders[24:]
    rows = [triplet(words, formal, typo) for words in seen for formal in (0, 1) for typo in (0, 1)]
    # There are only two sources, so none can be held out.
    valid = written([("good day", "rot du", "rot du")], folder="valid")
    mtloop.train("ape", "model", updates=350, valid=valid, tune_margin=False, **written(rows), **TINY)

    for formal, typo in [(True, False), (False, True), (False, False)]:
        cases = [triplet(words, formal, typo) for words in unseen]
        requests = [Request(source=source, pair=EN_DE, draft=draft) for source, _, draft in cases]
        assert share_right("ape:model=model", requests, [meant for _, meant, _ in cases]) >= 0.9

    needy = [Request(source=source, pair=EN_DE, draft=draft) for source, _, draft in [triplet(unseen[0], True, True)]]
    [edit] = mtloop.translate("ape:model=model", needy)
    gain = edit.details["gain"]
    assert mtloop.translate(f"ape:model=model,margin={gain - 0.01}", needy)[0].text == edit.text != needy[0].draft
    assert mtloop.translate(f"ape:model=model,margin={gain + 0.01}", needy)[0].text == needy[0].draft
    assert mtloop.translate("ape:model=model,model=model", needy) == [edit]
