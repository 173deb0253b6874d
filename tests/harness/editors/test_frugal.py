"""The editor `frugal`, with systems whose worth is known."""

from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import converse
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.editor import EditorAtWork, EditorSpec
from mtloop.harness.measures.effort.forecast import Forecast
from mtloop.harness.measures.effort.model import shipped_model

SOURCE = "The board has postponed the long-awaited decision on the new bridge until next spring."
REFERENCE = "Der Vorstand hat die lange erwartete Entscheidung zum neuen Brückenbau auf das kommende Frühjahr vertagt."
DRAFT = "Der Rat hat die Wahl vertagt."
LONG = " ".join(f"Wortnummer{number}" for number in range(40))
WAYS = pytest.mark.parametrize("uses", ["template", "prefix"])


class Giving:
    """Answers a prefix with so many more words of `LONG`, by round, and then with nonsense."""

    def __init__(self, *counts, uses):
        self.counts, self.uses = (0, *counts), uses

    def respond(self, requests):
        return [self.answer(request) for request in requests]

    def answer(self, request):
        had = sum(len(part.text.split()) for part in request.template.kept)
        count = self.counts[min(len(request.history), len(self.counts) - 1)]
        return " ".join([*LONG.split()[: had + count], "Unsinn"])


def held(system, reference=REFERENCE, editor="frugal", rounds=None, source=SOURCE):
    segment = Segment(0, source, reference)
    at_work = EditorAtWork(segment, EditorSpec(editor).editor, editor, RAW, system.uses, rounds, 0)
    return converse(system, [(segment, at_work)], "test", Pair.parse("en-de"), False, False)[0]


def requests(dialogue):
    return [past.template.to_wire() for past in dialogue.rounds[1:]]


def saving(dialogue):
    forecast = Forecast(to_reference=True, latency=0.3)
    counts = forecast.counted(dialogue)
    return forecast.by_hand(counts).sum() - forecast.seconds(counts).sum()


@pytest.mark.parametrize(
    ("uses", "editor", "sent"),
    [
        ("template", "frugal", ["Der Vorstand hat die lange", None, "vertagt."]),
        ("prefix", "frugal", ["Der Vorstand hat die lange", None]),
        ("template", "frugal:prefix_only=true", ["Der Vorstand hat die lange", None]),
    ],
)
def test_it_mends_a_short_gap_by_hand_and_asks_about_a_long_one(uses, editor, sent):
    dialogue = held(Scripted(DRAFT, REFERENCE, uses=uses), editor=editor)
    assert requests(dialogue) == [sent]
    assert saving(dialogue) > 5


@pytest.mark.parametrize(
    ("uses", "draft", "editor"),
    [
        ("source", DRAFT, "frugal"),
        *((uses, REFERENCE.replace("neuen", "alten"), "frugal") for uses in ("template", "prefix")),
        *((uses, DRAFT, f"frugal:{option}") for uses in ("template", "prefix") for option in ("wait=30", "trust=0")),
    ],
)
def test_where_asking_cannot_pay_it_is_plain_post_editing(uses, draft, editor):
    dialogue = held(Scripted(draft, REFERENCE, uses=uses), editor=editor)
    assert (requests(dialogue), dialogue.closing.text) == ([], REFERENCE)
    assert saving(dialogue) == pytest.approx(0)


@WAYS
def test_it_asks_on_while_responses_help_and_stops_when_they_do_not(uses):
    useless, helpful = (len(requests(held(Giving(*counts, uses=uses), LONG))) for counts in ([0], [20, 10, 0]))
    assert 1 <= useless <= 2
    assert helpful >= 3
    assert len(requests(held(Giving(20, 10, 0, uses=uses), LONG, rounds=1))) == 1


@WAYS
def test_it_does_not_ask_again_a_system_that_broke_its_template(uses):
    assert len(requests(held(Scripted("", LONG[200:], uses=uses), LONG))) == 1


@WAYS
def test_it_pays_for_every_response_and_chooses_before_it_has_it(uses):
    good, bad = Scripted(DRAFT, REFERENCE, uses=uses), Scripted(DRAFT, "Der Vorstand hat die lange vertagt.", uses=uses)
    dialogues = [held(system) for system in (good, bad)]
    assert dialogues[0].rounds[1].revision == dialogues[1].rounds[1].revision
    assert [len(system.requests) for system in (good, bad)] == [len(one.rounds) for one in dialogues]
    assert saving(dialogues[1]) < 0 < saving(dialogues[0])


def test_with_a_prefix_it_makes_no_use_of_the_text_that_it_has_not_paid_to_read():
    """A forecast charges for reading a completion only up to the word that is corrected."""
    chance, words, asked_again = Random(0), LONG.split(), 0

    def sent_to(*answers):
        return requests(held(Scripted(*answers, "", uses="prefix"), LONG, "frugal:trust=0.9", rounds=2))

    for _ in range(30):
        draft = " ".join(word if chance.random() < 0.3 and at else "falsch" for at, word in enumerate(words))
        had = len(sent_to(draft)[0][0].split())
        read = " ".join([*words[: (end := had + chance.randrange(8))], "falsch"])
        unread = ["", " ".join(words[end + 1 :]), "ganz anders"]
        sent = [sent_to(draft, f"{read} {rest}") for rest in unread]
        assert sent[0] == sent[1] == sent[2]
        asked_again += len(sent[0]) == 2
    assert 0 < asked_again < 30


@WAYS
def test_its_dialogues_depend_on_neither_cost_nor_clock_nor_order_nor_batch(uses, monkeypatch):
    sources, references = [DRAFT, "a b", SOURCE], [REFERENCE, "a c", LONG]

    def dialogues(order=1, **options):
        run = mtloop.simulate(Filler(uses=uses), sources[::order], references[::order], editor="frugal", **options).run
        return stored_dialogues(run)[0][::order]

    plain = [one.revisions for one in dialogues()]
    assert max(map(len, plain)) > 2
    assert [one.revisions for one in dialogues(-1, batch=3, cost="seconds", latency=60)] == plain
    ticks = iter(range(0, 10**9, 100))
    monkeypatch.setattr("mtloop.harness.core.loop.time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    slow = dialogues()
    assert (slow[0].rounds[1].ms, [one.revisions for one in slow]) == (100_000, plain)


def test_it_takes_the_rates_of_an_effort_file():
    model = shipped_model()
    slow = model.model_copy(update={"seconds_per": model.seconds_per.model_copy(update={"request": 60.0})})
    Path("slow.json").write_text(slow.model_dump_json())
    assert not requests(held(Scripted(DRAFT, REFERENCE), editor="frugal:effort=slow.json"))
    assert EditorSpec("frugal:effort=slow.json").provenance != EditorSpec("frugal").provenance


@pytest.mark.parametrize("option", ["wait=-1", "wait=nan", "trust=2", "effort=none.json"])
def test_a_wrong_option_is_refused(option):
    with pytest.raises(mtloop.InputError, match=option.partition("=")[2]):
        EditorSpec(f"frugal:{option}")
