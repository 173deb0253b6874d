import re

import pytest
from support.scripted import Scripted, stored_dialogues

import mtloop

SOURCES = ["The old dog barks loudly.", "Yes.", "The house stands by the lake."]
REFERENCES = ["Der alte Hund bellt sehr laut.", "Ja.", "Das Haus, sagte Jonas, steht am großen Wasser."]
CONTEXTS = ["prefix", "suffix", "both", "none", "next"]


class Knowing:
    """Gives the same whole translation whatever it is sent."""

    def __init__(self, texts=REFERENCES, name="knowing", uses="template"):
        self.texts, self.name, self.uses, self.requests = dict(zip(SOURCES, texts, strict=True)), name, uses, []

    def respond(self, requests):
        self.requests += [request for request in requests if request.source in self.texts]
        return [self.texts.get(request.source, "") for request in requests]


def templates(run, db="mtloop.db"):
    return [[one.rounds[0].template for one in arm] for arm in stored_dialogues(run, db)]


@pytest.mark.parametrize("uses", ["template", "prefix", "source"])
def test_a_system_that_knows_the_reference_is_always_right_and_one_that_does_not_never(uses):
    # No two long words of a reference begin alike, and the other system knows none of them.
    texts = ["Ein junger Hund bellt.", "Ja.", "Das Haus steht am Wasser."]
    systems = [Knowing(["?", "?", "?"], "wrong", uses), Knowing(texts, uses=uses)]
    rows = mtloop.complete(systems, SOURCES, texts).rows
    assert [(row["system"], row["context"]) for row in rows] == [(s, c) for s in ("wrong", "knowing") for c in CONTEXTS]
    assert [row["accuracy"] for row in rows] == [0] * 5 + [1] * 5
    assert [row["words"] for row in rows[:5]] == [2, 2, 2, 2, 13]
    assert [row["mean_accuracy"] for row in rows[5:]] == [1, 1, 1, 1, None]
    assert [row["baseline"] for row in rows[5:]] == [f"wrong ({context})" for context in CONTEXTS]
    assert all("accuracy" in row["p"] and "accuracy" in row["intervals"] for row in rows[5:])


def test_next_word_accuracy_counts_every_word_and_a_failure_loses_the_rest():
    answers = ["Der junge", "Der junge", "Der alte Hund", "Der alte Hund schreit", OSError("gone")]
    [*_, row] = mtloop.complete([Scripted(*answers)], SOURCES[:1], REFERENCES[:1]).rows
    assert (row["accuracy"], row["words"], row["failed"]) == (2 / 7, 7, 1)


def test_accuracy_is_the_share_of_drawn_words_that_were_completed():
    class Guessing:
        def respond(self, requests):
            return [
                " ".join("Wort" if part.open else part.text for part in request.template.kept) for request in requests
            ]

    references = [f"{n} {'Wort' if n % 4 else 'Wolf'} {n}" for n in range(12)]
    rows = mtloop.complete([Guessing()], [f"source {n}" for n in range(12)], references).rows
    assert [row["accuracy"] for row in rows[:4]] == [0.75] * 4


def test_the_draw_is_as_defined():
    reference, seen = REFERENCES[2], set()
    mtloop.complete([Scripted("")], [f"source {n}" for n in range(60)], [reference] * 60, batch=60)
    for context, dialogues in zip(CONTEXTS[:4], stored_dialogues(), strict=False):
        for template in (dialogue.rounds[0].template for dialogue in dialogues):
            assert template.parts[::2] == (None,) * template.blanks
            assert template.matches(reference)
            place, letters = next((at, part.text) for at, part in enumerate(template.kept) if part.open)
            assert any(len(word) >= max(4, 2 * len(letters)) for word in re.findall(rf"\b{letters}\w+", reference))
            seen.add((context, place > 0, place < len(template.kept) - 1))
            seen.add(len(letters))
    sides = {("prefix", True, False), ("suffix", False, True), ("both", True, True), ("none", False, False)}
    assert seen == {*sides, 1, 2, 3}


def test_the_draw_depends_on_the_seed_and_the_segment_alone():
    mtloop.complete([Knowing()], SOURCES, REFERENCES)
    mtloop.complete([Knowing(name="a", uses="source"), Knowing()], SOURCES[2:], REFERENCES[2:], batch=2)
    mtloop.complete([Knowing()], SOURCES, REFERENCES, seed=1)
    first, last_alone, reseeded = map(templates, (1, 2, 3))
    assert last_alone == [arm[2:] for arm in first] * 2
    assert reseeded != first


def test_no_request_holds_more_of_the_reference_than_its_template():
    mtloop.complete([system := Knowing(["x", "x", "x"])], SOURCES[:1], REFERENCES[:1])
    for request in system.requests:
        assert request.next_words == 1
        assert "laut." not in repr(request) or "laut." in repr(request.template)
        assert not request.history or not any(part.open for part in request.template.kept)


def test_the_command_stores_reports_and_resumes(command, write):
    files = f"--source {write('s.en', SOURCES)} --reference {write('r.de', REFERENCES)}"
    write("mt.de", ["Der alte Hund schreit.", "Ja.", "Das Haus steht am See."])
    line = f"complete --system outputs:file=mt.de --system outputs:file=r.de {files}"
    made = command(line, "--json").json
    assert command("report --json").json == command(line, "--json --resume").json == made
    printed = command("report").out
    assert "Accuracy over the four contexts" in printed
    assert "No word could be drawn in 1 of the segments" in printed
    assert command("export --output rows.csv").status == 0
    assert "works on drafts" in command("complete --system draft", files).refusal


def test_a_text_with_no_long_word_has_no_accuracy():
    report = mtloop.complete([Scripted("是")], ["Yes."], ["是的。"], pair="en-zh")
    assert [row["accuracy"] for row in report.rows] == [None] * 4 + [1 / 3]
    assert "No word could be drawn in 1" in str(report)
