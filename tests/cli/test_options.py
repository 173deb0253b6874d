import pytest
from support.scripted import Filler

import mtloop


@pytest.mark.parametrize(
    "words",
    [
        "effort fit --reference b --reference c",
        "score --hypothesis a --hypothesis=b --reference c",
        "simulate --system lcd --source a --source b --reference c",
        "train ape --output out --source a --source b --reference c",
        "data synthesize --output out --source a --reference b --reference c",
    ],
)
def test_a_second_file_is_refused_and_never_wins_silently(command, words):
    assert "takes one file" in command(words).refusal


@pytest.mark.parametrize("line", ["translate --precision fp16", "simulate --limit many"])
def test_a_bad_value_is_refused_in_plain_words(command, line):
    refusal = command(line).refusal
    assert line.split()[1] in refusal
    assert "Value error" not in refusal


def test_a_bad_cost_is_refused_with_the_good_ones(command):
    mtloop.simulate(Filler(), ["a"], ["b"])  # a run may have stored a cost of that name
    refusal = command("report --cost money").refusal
    assert "no cost 'money': choose from paper, imtlab, ksmr" in refusal
    assert "Value error" not in refusal
