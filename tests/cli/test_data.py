from pathlib import Path

import pytest
from support.toy import TINY, options, pairs, written

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("loaded_model")]


def lines(name):
    return Path(name).read_text().splitlines()


def test_translating_parallel_text_makes_triplets(command, write):
    files = ("--source", write("s", ["Good morning.", "Thank you."]), "--reference", write("r", ["Morgen!", "Danke."]))
    assert command("data synthesize --output made --json", *files).rows[0]["segments"] == 2
    assert (lines("made.src"), lines("made.pe")) == (lines("s"), lines("r"))
    assert lines("made.mt") == ["Guten Morgen.", "Vielen Dank."]


def test_a_round_trip_goes_through_a_model_trained_the_other_way(command):
    files = written((target, source) for source, target in pairs(100))
    trained = command("train transformer --pair de-en --output back --updates 30 --json", *options(TINY | files))
    back = trained.rows[0]["system"]
    made = command("data round-trip --limit 2 --output made --json --back", back, "--reference", files["source"])
    assert made.rows[0]["segments"] == 2
    assert lines("made.pe") == lines(files["source"])[:2]
    there = command("translate --pair de-en --system", back, stdin="\n".join(lines("made.pe"))).out
    assert lines("made.src") == there.splitlines()
    assert lines("made.mt") == command("translate", stdin=there).out.splitlines()
