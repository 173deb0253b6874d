import pytest


@pytest.mark.parametrize(
    "words",
    [
        "score --hypothesis a --reference b --reference c",
        "score --hypothesis a --hypothesis=b --reference c",
        "simulate --system lcd --source a --reference b --reference c",
        "train ape --output out --source a --source b --reference c",
        "data synthesize --output out --source a --reference b --reference c",
    ],
)
def test_a_second_file_is_refused_and_never_wins_silently(command, words):
    assert "takes one file" in command(words).refusal


@pytest.mark.parametrize("line", ["translate --precision fp16", "report --cost money", "simulate --limit many"])
def test_a_bad_value_is_refused_in_plain_words(command, line):
    refusal = command(line).refusal
    assert line.split()[1] in refusal
    assert "Value error" not in refusal
