"""The oracle, the scoring and the store, with no model. They write to the current folder.

They use only what is public, so that they run on any revision.
"""

import logging
import os
import tempfile
from contextlib import suppress
from itertools import count

from benchmarks.sentences import SENTENCES
from benchmarks.work import Work

SEGMENTS = 24  # enough that a sample outlasts the clock's and the scheduler's grain
ROUNDS = 3
_ORACLE_SEGMENTS = 4 * SEGMENTS  # enough to outweigh the start of a run


class Filler:
    """Takes no time to speak of, and never finds the right word."""

    uses = "template"

    def respond(self, requests):
        return [" ".join(part.text if part else "etwas" for part in one.template) or one.source for one in requests]


class Interrupting(Filler):
    """Ends the run as Ctrl-C does, so that nothing is scored. It keeps the requests that it did not answer."""

    def __init__(self, is_last):
        self.is_last, self.unanswered = is_last, None

    def respond(self, requests):
        if self.is_last(requests[0]):
            self.unanswered = requests
            raise KeyboardInterrupt
        return super().respond(requests)

    def simulate(self, sources, references, **settings):
        import mtloop

        logging.disable(logging.WARNING)  # each run would say where it was stopped
        try:
            with suppress(KeyboardInterrupt):
                mtloop.simulate([self], sources, references, **settings)
        finally:
            logging.disable(logging.NOTSET)
        if self.unanswered is None:  # so it was a person's Ctrl-C
            raise KeyboardInterrupt
        return self.unanswered


def new_texts(lengths, serial, how_many=SEGMENTS, sides=("source", "reference")):
    """A list for each side. Each text has a number of its own, so that no cache of words or scores has met it."""
    chosen = [(f"{next(serial):07}", SENTENCES[lengths[at % len(lengths)]]) for at in range(how_many)]
    return [[f"{number} {getattr(sentence, side)}" for number, sentence in chosen] for side in sides]


def oracle(length, options):
    """All dialogues are one batch, which is interrupted before any ends and is stored."""
    serial, db = count(), _new_database()

    def run(texts):
        system = Interrupting(lambda request: len(request.history) > ROUNDS)
        last = system.simulate(*texts, rounds=ROUNDS + 1, batch=_ORACLE_SEGMENTS, db=db)
        return [(one.template, texts[1][int(one.segment)]) for one in last]

    def check(ends):
        assert [bool(template.kept) and template.matches(wanted) for template, wanted in ends] == [
            True
        ] * _ORACLE_SEGMENTS

    return Work(lambda: new_texts([length], serial, _ORACLE_SEGMENTS), run, check)


def scoring(length, options):
    import sacrebleu

    import mtloop

    serial = count()
    peers = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER(case_sensitive=True)}

    def run(texts):
        [row] = mtloop.score(*texts).rows
        return {name: round(row[name], 6) for name in peers}, *texts

    def check(result):
        totals, drafts, references = result
        assert totals == {name: round(peer.corpus_score(drafts, [references]).score, 6) for name, peer in peers.items()}

    return Work(lambda: new_texts([length], serial, 2 * SEGMENTS, ("draft", "reference")), run, check)


def store(action, options):
    import mtloop

    sources, references = new_texts(list(SENTENCES), count(), SEGMENTS + 1)
    db = _new_database()

    def write(_=None):
        """One dialogue at a time. The last segment is only there to interrupt the run."""
        Interrupting(lambda request: request.source == sources[-1]).simulate(sources, references, rounds=ROUNDS, db=db)

    def read(_=None):
        return mtloop.frames(db=db).rounds.drop(columns=["run", "ms"], errors="ignore")

    def check(rounds):
        assert len(rounds) == SEGMENTS * (ROUNDS + 2)  # with the first response and the closing revision
        assert rounds.equals(first)

    write()
    first = read()  # which also scores it, once
    if action == "write":
        return Work(lambda: None, write, lambda _: check(read()))
    return Work(lambda: None, read, check, lambda rounds: rounds.to_csv())


def simulation(options):
    """All of the harness, from a new database to the rows of its table."""
    import mtloop

    serial = count()

    def run(given):
        [row] = mtloop.simulate([Filler()], *given[:2], rounds=ROUNDS, db=given[2]).rows
        return [row[key] for key in ("segments", "failed", "kept", "rounds")]

    def check(figures):
        assert figures == [SEGMENTS, 0, 1, ROUNDS]

    return Work(lambda: (*new_texts(["short", "medium"], serial), _new_database()), run, check)


def _new_database():
    return os.path.join(tempfile.mkdtemp(dir=os.getcwd()), "mtloop.db")
