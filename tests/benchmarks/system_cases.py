"""The built-in systems, with t5-small. mtloop is imported late, so that a revision loses only the cases it lacks."""

from functools import lru_cache
from uuid import uuid4

from benchmarks.sentences import SENTENCES
from benchmarks.work import Work


@lru_cache(maxsize=1)  # the cases of a kind follow each other
def loaded(kind, options):
    import mtloop

    return mtloop.load_system(kind, **options.given())


def response(kind, length, blanks, options):
    """One response in a new dialogue, so that nothing is in a cache."""
    from mtloop import Pair, Request, Template

    system, sentence = loaded(kind, options), SENTENCES[length]
    template = Template(sentence.parts(blanks) if blanks else [])
    template = template.prefix() if kind == "prefix" else template
    assert template.blanks == blanks

    def prepare():
        draft = sentence.draft if kind == "ape" else None
        pair = Pair("en", "de")
        return Request(source=sentence.source, pair=pair, template=template, draft=draft, dialogue=uuid4().hex)

    def run(request):
        [answer] = system.respond([request])
        return answer.error, answer.text

    def check(result):
        error, text = result
        assert error is None, error
        assert not template or template.matches(text), f"{text!r} breaks its template"
        assert len(set(text.split()) - {word for part in template.kept for word in part.text.split()}) > 0, text
        wanted = set(sentence.reference.split())
        assert len(wanted & set(text.split())) >= len(wanted) / 3, f"{text!r} is far from the reference"

    return Work(prepare, run, check)


def dialogue(kind, options):
    """A first response and two rounds with the oracle: here a system's cache is meant to count."""
    from mtloop import Pair
    from mtloop.harness.core.dialogue import Segment
    from mtloop.harness.core.loop import converse
    from mtloop.harness.core.words import RAW
    from mtloop.harness.editors.editor import EditorAtWork
    from mtloop.harness.editors.oracle import Oracle

    system, sentence = loaded(kind, options), SENTENCES["short"]
    # Far from what the model would write, so that the oracle needs its rounds.
    segment = Segment(0, sentence.source, "Unser kleiner Laden bleibt heute zu.")

    def run(name):
        [held] = converse(
            system,
            [(segment, EditorAtWork(segment, Oracle(), "oracle", RAW, "template", 2, 0))],
            name,
            Pair("en", "de"),
            False,
            True,
        )
        return [(past.matched, past.text) for past in held.rounds]

    def check(rounds):
        assert [matched for matched, _ in rounds] == [None, True, True], rounds

    return Work(lambda: uuid4().hex, run, check)
