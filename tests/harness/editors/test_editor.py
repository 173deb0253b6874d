"""What holds for all simulated editors, and for users' own."""

import re
import textwrap
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop import Revision, Span
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import converse
from mtloop.harness.core.words import word_rule
from mtloop.harness.editors.editor import EditorAtWork, EditorSpec

SOURCE, REFERENCE = ["The young dog barks loudly."], ["Der junge Hund bellt laut."]
ANSWERS = "Der alte Hund schreit.", "Der junge Hund schreit sehr laut.", "Der junge Hund bellt laut."
SOURCES = [f"{word} dog of ours barks at night" for word in ("one", "no", "any", "each")]
REFERENCES = [f"{word} Hund von uns bellt at jeder night so laut" for word in ("ein", "kein", "der", "jeder")]


def templates(dialogue):
    return [past.template.to_wire() for past in dialogue.rounds[1:]]


class Erratic:
    """Honours the template, ignores it, pads its answer or fails, as a seed has it."""

    def __init__(self, uses, seed, faults):
        self.uses, self.chance, self.faults = uses, Random(seed), faults

    def respond(self, requests):
        (text,) = Filler(self.chance.choice(["b", "", "写 ."])).respond(requests)
        faulty = [requests[0].source, "", f" {text} ", text[1:], mtloop.Response(error="down")]
        return [self.chance.choice(faulty[: self.faults]) if self.faults and self.chance.random() < 0.7 else text]


pieces = st.sampled_from(["a", "b", "ab", "Hunde", "Hunden", " ", " ", "  ", ".", "-", "'", "写", "字", "。", "😀"])
texts = st.lists(pieces, max_size=14).map("".join).map(str.strip)


@pytest.mark.parametrize("name", ["random", "left-to-right", "typist", "human-like", "human-like:variety=1", "frugal"])
def test_every_editor_leaves_a_faithful_record_and_ends_at_the_reference(name):
    chosen = EditorSpec(name)
    if name == "frugal":  # on texts so short, it asks only if that is free
        rates = chosen.editor.model.seconds_per.model_copy(update={"request": 0})
        chosen = EditorSpec("frugal:wait=0,trust=1")
        chosen.editor.model = chosen.editor.model.model_copy(update={"seconds_per": rates})

    @settings(max_examples=150)
    @given(texts, texts, st.booleans(), st.sampled_from(["template", "prefix", "source"]), st.integers(0, 59))
    def holds(source, reference, tokenized, uses, seed):
        segment, words, faults = Segment(0, source, reference), word_rule(tokenized), seed % 6
        editor = EditorAtWork(segment, chosen.editor, name, words, uses, 2 if seed > 50 else None, seed)
        system = Erratic(uses, seed, faults)
        (dialogue,) = converse(system, [(segment, editor)], "test", mtloop.Pair("en", "zh"), tokenized, False)
        assert dialogue.closing.text == reference
        assert len(dialogue.rounds) <= len(reference if name == "typist" else words.split(reference)) + 1
        for past, revision in zip(dialogue.rounds, dialogue.revisions[1:], strict=True):
            assert past.text in (None, "".join(span.old for span in revision.spans))
            assert name.startswith("human") or past.template.matches(reference, words)

    holds()


@pytest.mark.parametrize("editor", ["random", "human-like:variety=1"])
def test_draws_depend_on_the_seed_and_the_segment_alone(editor):
    def revisions(systems, skip=0, **changes):
        run = mtloop.simulate(systems, SOURCES[skip:], REFERENCES[skip:], editor=editor, **changes).run
        return [dialogue.revisions for dialogue in stored_dialogues(run)[-1]]

    first = revisions(Filler())
    assert revisions([Filler("y", name="other"), Filler()], skip=1, limit=2, batch=2) == first[1:3]
    assert revisions(Filler(), seed=1) != first


@pytest.fixture
def example(root):
    (code,) = re.findall(r"```python\n(.*?)```", (root / "docs/reference/editors.md").read_text("utf-8"), re.DOTALL)
    Path("mine.py").write_text(code, "utf-8")
    return code


def test_the_manuals_example_works_by_name_and_with_options(example, command):
    assert len(example.splitlines()) <= 15
    report = mtloop.simulate(Scripted(*ANSWERS), SOURCE, REFERENCE, editor="mine.py:Longest,count=1,name=mine")
    [[dialogue]] = stored_dialogues()
    assert (dialogue.editor, templates(dialogue)[0]) == ("mine", ["Der junge Hund", None, "."])
    assert report.settings["editor_provenance"]["class"] == "Longest"
    names = [row["editor"] for row in command("editors --json").rows]
    assert {"oracle", "random", "left-to-right", "typist", "human-like"} <= set(names)


def test_a_changed_editor_neither_resumes_a_run_nor_compares_with_it(example):
    def run():
        return mtloop.simulate(Filler(), SOURCES, REFERENCES, editor="mine.py:Longest", resume=True).run

    assert (run(), run()) == (1, 1)
    Path("mine.py").write_text(example.replace("reverse=True", "reverse=False"), "utf-8")
    assert run() == 2
    with pytest.raises(mtloop.InputError, match="their editor's code or model differs"):
        mtloop.report([1, 2])


@pytest.mark.slow
def test_workers_take_an_editor_object_and_pass_on_its_refusal():
    editor = EditorSpec("human-like:variety=1").editor
    for workers in (None, 2):
        mtloop.simulate(Filler(), SOURCES, REFERENCES, editor=editor, workers=workers)
    alone, shared = ([one.revisions for one in stored_dialogues(run)[0]] for run in (1, 2))
    assert alone == shared
    Path("bad.py").write_text("class Bad:\n    def revise(self, turn):\n        return 1 / 0\n")
    with pytest.raises(mtloop.InputError, match=r"on segment \d at line 3 of bad.py \(ZeroDivisionError"):
        mtloop.simulate(Filler(), SOURCES, REFERENCES, editor="bad.py:Bad", workers=2)


class Doing:
    def __init__(self, revise):
        self.revise = revise


@pytest.mark.parametrize(
    ("revise", "said"),
    [
        (lambda turn: Revision([Span("insert", "", turn.reference)]), "revises another text than the response"),
        (lambda turn: Revision([Span("keep", turn.text, turn.reference)]), "makes Span"),
        (lambda turn: Revision([Span("replace", None, turn.reference)]), "makes Span"),
        (lambda turn: Revision([Span("retype", turn.text, turn.reference)]), "makes Span"),
        (lambda turn: Revision([Span("keep", turn.text, turn.text)]), "ends with another text than the reference"),
        (lambda turn: Revision([Span("blank", turn.text)]), "is not done after"),
        (lambda turn: turn.reference, "returns 'Der junge"),
        (lambda turn: turn.wanted[99], "IndexError"),
    ],
)
def test_a_faulty_editor_is_refused_and_its_dialogue_is_not_stored(revise, said):
    with pytest.raises(mtloop.InputError, match=f"The editor Doing .*{said}"):
        mtloop.simulate(Filler(), SOURCE, REFERENCE, editor=Doing(revise), rounds="all")
    assert stored_dialogues() == [[]]


def test_an_opening_revision_is_sent_with_the_first_request_and_is_checked():
    editor, system = Doing(lambda turn: turn.finish()), Scripted(*REFERENCE)
    editor.opening_revision = lambda turn: turn.type([1])
    mtloop.simulate(system, SOURCE, REFERENCE, editor=editor)
    assert [one.template.to_wire() for one in system.requests] == [[None, "junge", None]]
    editor.opening_revision = lambda turn: Revision([Span("blank", "never shown")])
    with pytest.raises(mtloop.InputError, match="revises another text"):
        mtloop.simulate(system, SOURCE, REFERENCE, editor=editor)


def test_a_system_that_ignores_templates_is_not_blamed_on_the_editor():
    editor = Doing(lambda turn: turn.type(turn.missing[:1]))
    (row,) = mtloop.simulate(Scripted("Nein"), SOURCE, REFERENCE, editor=editor, rounds="all").rows
    assert (row["rounds"], row["kept"]) == (7, 0)


@pytest.mark.parametrize(
    ("editor", "said"),
    [
        ("nobody", "There is no editor 'nobody': choose from completer, frugal, human-like, "),
        ("typist:speed=2", "The editor typist has no option speed"),
        ("human-like:variety=2", "cannot take variety=2"),
        ("human-like:model=none.json", "Cannot read none.json"),
        ("human-like:model=text", "give a file that `mtloop editors fit` wrote"),
        ("odd.py:Idle", "is not an editor"),
        ("odd.py:Endless", "has rounds = -1"),
    ],
)
def test_a_wrong_editor_is_refused_before_anything_is_stored(command, write, editor, said):
    write("text", ["Ein Hund."])
    odd = """
        class Idle: ...
        class Endless:
            rounds = -1
            def revise(self, turn): ...
    """
    Path("odd.py").write_text(textwrap.dedent(odd))
    assert (
        said in command("simulate --system draft --source text --draft text --reference text --editor", editor).refusal
    )
    assert not Path("mtloop.db").exists()
