"""The oracle, the scoring and the store, with no model. They write to the current folder."""

import os
import tempfile
from itertools import count

from benchmarks.sentences import SENTENCES
from benchmarks.work import Work

SEGMENTS = 24  # enough that a sample outlasts the clock's and the scheduler's grain
ROUNDS = 3


class Filler:
    """Takes no time to speak of, and never finds the right word."""

    uses = "template"

    def respond(self, requests):
        return [" ".join(part.text if part else "etwas" for part in one.template) or one.source for one in requests]


def new_segments(lengths, serial, how_many=SEGMENTS):
    """Each has a number of its own, so that no cache of words or scores has met it."""
    from mtloop.harness.core.dialogue import Segment

    made = []
    for position in range(how_many):
        sentence, number = SENTENCES[lengths[position % len(lengths)]], f"{next(serial):07}"
        made.append(Segment(position, *(f"{number} {text}" for text in vars(sentence).values())))
    return made


def held_with_oracle(segments):
    from mtloop import Pair
    from mtloop.harness.core.loop import converse
    from mtloop.harness.core.words import RAW
    from mtloop.harness.editors.editor import EditorAtWork
    from mtloop.harness.editors.oracle import Oracle

    work = [(segment, EditorAtWork(segment, Oracle(), "oracle", RAW, "template", ROUNDS, 0)) for segment in segments]
    return converse(Filler(), work, "case", Pair("en", "de"), False, False)


def oracle(length, options):
    serial = count()

    def run(segments):
        return [(len(one.rounds), one.closing.text, one.segment.reference) for one in held_with_oracle(segments)]

    def check(ends):
        assert [(rounds, text == wanted) for rounds, text, wanted in ends] == [(ROUNDS + 1, True)] * SEGMENTS

    return Work(lambda: new_segments([length], serial), run, check)


def scoring(name, options):
    import sacrebleu

    from mtloop.harness.measures.scores import Scoring

    serial, score = count(), Scoring().scores()[name]
    peer = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER(case_sensitive=True)}[name]

    def run(segments):
        drafts, references = [one.draft for one in segments], [one.reference for one in segments]
        total = score.total([sum(column) for column in zip(*map(score.statistics, drafts, references), strict=True)])
        return round(total, 6), drafts, references

    def check(result):
        total, drafts, references = result
        assert total == round(peer.corpus_score(drafts, [references]).score, 6)

    return Work(lambda: new_segments(list(SENTENCES), serial, 6 if name == "ter" else 4 * SEGMENTS), run, check)


def store(action, options):
    from mtloop.harness.store.runs import Arm, Store, insert_run

    segments = new_segments(list(SENTENCES), count())
    dialogues, opened = held_with_oracle(segments), Store(_new_database(), create=True)

    def new_arm():
        with opened.database.writing() as connection:
            run = insert_run(connection, {"experiment": "simulate"}, {}, [Arm(system="a", uses="template")], segments)
        return opened.arms(run.id)[0].id

    def write(arm):
        for one in dialogues:  # as a run does with one request at a time
            opened.add_dialogues(arm, [one])
        return arm

    def read(arm):
        return list(opened.dialogues(arm).values())

    def check(found):
        assert found == dialogues

    if action == "write":
        return Work(new_arm, write, lambda arm: check(read(arm)))
    return Work(lambda: write(new_arm()), read, check, lambda found: repr([one.closing.text for one in found]))


def simulation(options):
    """All of the harness, from a new database to the rows of its table."""
    import mtloop

    serial = count()

    def prepare():
        segments = new_segments(["short", "medium"], serial)
        return [one.source for one in segments], [one.reference for one in segments], _new_database()

    def run(given):
        [row] = mtloop.simulate([Filler()], *given[:2], rounds=ROUNDS, db=given[2]).rows
        return [row[key] for key in ("segments", "failed", "kept", "rounds")]

    def check(figures):
        assert figures == [SEGMENTS, 0, 1, ROUNDS]

    return Work(prepare, run, check)


def _new_database():
    return os.path.join(tempfile.mkdtemp(dir=os.getcwd()), "mtloop.db")
