"""infill on a model that was never trained to fill blanks."""

import math
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from support.shared_systems import shared_system
from support.tiny import log_probabilities, random_model, word_vocabulary

import mtloop
from mtloop import InputError, Kept, Pair, Request, Round, Template
from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.infill.choice import GENERAL, Choice, ConfidenceFile, settled
from mtloop.systems.builtin.infill.exploration import Word
from mtloop.systems.builtin.infill.features import OF_ONE_VOCABULARY, REMOVED
from mtloop.systems.builtin.infill.system import CAUTIONS
from mtloop.systems.model.huggingface.tokenizer import Direction
from mtloop.systems.model.loader import read_folder

EN_DE = Pair("en", "de")
SOURCE = "The old house by the lake is now a hospital."
FIRST = "Das alte Haus am See ist jetzt ein Krankenhaus."
WORDS = list("abcdef")


def asked(parts, *earlier, source=SOURCE):
    history = tuple(Round(template=Template(parts if at else ()), text=text) for at, text in enumerate(earlier))
    return Request(source=source, pair=EN_DE, template=Template(parts), history=history)


def answer(system, request):
    [response] = system.respond([request])
    assert response.error is None
    assert request.template.matches(response.text)
    return response


@pytest.fixture
def tiny():
    return random_model(Path("tiny"), "transformer", word_vocabulary(WORDS))


@pytest.mark.parametrize(
    ("names", "pair", "prompt", "adapter"),
    [
        ([], "en-de", None, True),
        (["google-t5/t5-small"], "en-fr-CA", None, True),
        ([], "en-ro", None, False),
        ([], "en-de", "Say: ", False),
        (["google-t5/t5-base"], "en-de", None, False),
    ],
)
def test_an_adapter_is_taken_where_there_is_one(names, pair, prompt, adapter):
    assert settled(Choice(names, None, Direction(prompt), True), Pair.parse(pair)).adapter is adapter


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("model=trained,adapter=false", "leave out adapter=false"),
        ("model=trained,prompt=Say", "takes no prompt"),
        ("model=tiny,adapter=true", "mtloop train infill"),
        ("model=tiny,cost=ksmr,caution=2", "leave out one"),
        ("cost=words", "'paper', 'imtlab', 'ksmr' or 'seconds'"),
    ],
)
def test_options_that_contradict_each_other_are_refused(tiny, options, remedy):
    random_model(Path("trained"), "infill", word_vocabulary(WORDS))
    with pytest.raises(InputError, match=remedy):
        mtloop.load_system(f"infill:{options}")


def test_a_cost_sets_the_caution_and_the_runs_cost_changes_no_dialogue(tiny):
    assert mtloop.load_system("infill:model=tiny,cost=seconds").provenance["caution"] == CAUTIONS["seconds"] > 1
    texts = ["a c f"], ["b c e a f"]
    rows = [mtloop.simulate("infill:model=tiny", *texts, cost=cost).rows[0] for cost in ("paper", "ksmr")]
    assert rows[0]["rounds"] > rows[0]["failed"] == 0
    assert [one["bleu"] for one in rows[0]["curve"]] == [one["bleu"] for one in rows[1]["curve"]]


def test_the_general_confidence_knows_nothing_of_one_vocabulary():
    weights = ConfidenceFile.read(GENERAL).confidence.weights
    assert REMOVED in weights
    assert weights.keys().isdisjoint(OF_ONE_VOCABULARY)


def test_a_words_probability_is_the_models_own_after_the_text_before_its_blank(tiny, monkeypatch):
    system, seen = mtloop.load_system("infill:model=tiny,beam=8,confidence=raw"), []
    monkeypatch.setattr(system, "_worthwhile", lambda findings: seen.append(findings) or [[], []])
    request = asked(["a c", None, "f", None, "e"], "a c b f d e", source="a")
    answer(system, request)
    [findings], model = seen, read_folder(tiny, "transformer")
    contexts = ["a c", f"a c{findings.likeliest[0]} f"]
    for context, words, rejected in zip(contexts, findings.candidates, "bd", strict=True):
        opening = {word.text: one.reach for word, one in words.items() if not one.position}
        assert opening
        assert Word(rejected, 0) not in words
        for word, reach in opening.items():
            before, whole = model.vocabulary.encode(context), model.vocabulary.encode(f"{context} {word}")
            following = [[*whole, token] for token in [*model.vocabulary.encode(" ".join(WORDS))]]
            with torch.inference_mode():
                given, *scores = log_probabilities(model.network, [system.source_input(request)], [before, *following])
            assert reach == pytest.approx(sum(math.exp(score - given) for score in scores), rel=0.01)


def test_no_search_through_a_blank_is_hurried_along_the_previous_response(tiny):
    system = mtloop.load_system("infill:model=tiny")
    assert system._planned(asked(["a", None, "c"], "a b d c")).rule.expected == ()
    assert system._planned(asked(["a e", None], "a b d c")).rule.expected


def test_a_template_with_very_many_blanks_takes_one_search(tiny):
    system = mtloop.load_system("infill:model=tiny,beam=1")
    request = asked(["c", None] * 100, "a", source="a")
    assert system.plan(request).further is None
    answer(system, request)


@pytest.mark.slow
def test_with_nothing_rejected_it_is_lcd():
    requests = [asked([]), asked(["Das", None, "am See", None]), asked(["Ein altes", None], FIRST)]
    assert shared_system("infill:adapter=false").respond(requests) == shared_system("lcd").respond(requests)


@pytest.mark.slow
def test_it_steers_round_a_rejected_word_in_that_gap_alone():
    parts, system = ["Das alte", None, "am See ist jetzt ein", None, "."], shared_system("infill:adapter=false")
    assert answer(system, asked(parts, "Das alte Krankenhaus am See ist jetzt ein Haus.")).text == FIRST
    other = RAW.split(answer(shared_system("infill:adapter=false,caution=0"), asked(parts, FIRST)).text)
    assert {"Haus", "Krankenhaus"}.isdisjoint(other)
    assert len(other) >= len(RAW.split(FIRST))


@pytest.mark.slow
def test_it_completes_a_half_typed_word_and_leaves_a_hole_where_it_doubts():
    request = asked([Kept("Das alte Haus am See ist jetzt ein Kr", open=True), None, "."], FIRST[:35] + "Spital.")
    assert answer(shared_system("infill:adapter=false"), request).text == FIRST
    doubting = answer(
        shared_system("infill:adapter=false,caution=1e9"), replace(request, template=Template(["Das", None, "."]))
    )
    assert (doubting.text, doubting.details["holes"]) == ("Das.", [3])
