"""infill on the real model and the shipped weights."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from support.shared_systems import shared_system

import mtloop
from mtloop import Kept, Pair, Request, Round, Template
from mtloop.api.experiments import SAMPLE
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import converse
from mtloop.harness.core.wire import request_to_json
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.editor import EditorAtWork
from mtloop.harness.editors.oracle import Oracle

pytestmark = pytest.mark.slow

EN_DE = Pair("en", "de")
SOURCE = "The old house by the lake is now a hospital."
FIRST = "Das alte Haus am See ist jetzt ein Krankenhaus."
AROUND_THE_HOUSE = ["Das alte", None, "am See ist jetzt ein Krankenhaus."]


@pytest.fixture(autouse=True)
def tensors_name_their_device():
    with torch.device("meta"):
        yield


def answer(name, parts, *earlier):
    history = tuple(Round(template=Template(parts if at else ()), text=text) for at, text in enumerate(earlier))
    [response] = shared_system(name).respond(
        [Request(source=SOURCE, pair=EN_DE, template=Template(parts), history=history)]
    )
    assert response.error is None
    assert Template(parts).matches(response.text)
    return response


class Noting:
    def __init__(self, inner):
        self.inner, self.noted = inner, []

    def respond(self, requests):
        responses = self.inner.respond(requests)
        self.noted += zip(requests, responses, strict=True)
        return responses


@pytest.fixture(scope="module")
def held():
    """The oracle's dialogues on the sample, and each request with its response."""
    sides = [(SAMPLE / f"sample.{side}").read_text("utf-8").splitlines()[:6] for side in ("en", "de")]
    segments = [Segment(at, *both) for at, both in enumerate(zip(*sides, strict=True))]
    noting = Noting(shared_system("infill"))
    dialogues = [
        converse(
            noting, [(one, EditorAtWork(one, Oracle(), "oracle", RAW, "template", 3, 0))], "d", EN_DE, False, True
        )[0]
        for one in segments
    ]
    return dialogues, noting.noted


def test_with_no_history_it_is_plain_infilling():
    plain = answer("infill", AROUND_THE_HOUSE)
    assert (plain.text, "holes" in plain.details) == (FIRST, False)
    assert answer("infill:caution=1000", AROUND_THE_HOUSE) == plain


def test_plain_translations_are_the_first_models_and_by_default_revisions_too():
    plain = [Request(source=line, pair=EN_DE) for line in (SAMPLE / "sample.en").read_text("utf-8").splitlines()[:3]]
    refill = Request(source=SOURCE, pair=EN_DE, template=Template(AROUND_THE_HOUSE), history=(Round(text=FIRST),))
    base, (*own, own_refill) = (
        shared_system("transformer").respond(plain),
        shared_system("infill:first=own").respond([*plain, refill]),
    )
    assert answer("infill", AROUND_THE_HOUSE, FIRST) == answer("infill:adapter=false", AROUND_THE_HOUSE, FIRST)
    mixed = shared_system("infill:adapter=true").respond([plain[0], refill, *plain[1:]])
    assert mixed.pop(1).text == own_refill.text
    assert mixed == base != own
    assert shared_system("infill").provenance["first"] == shared_system("transformer").provenance["models"][0]


def test_an_editor_who_reads_only_prefixes_is_answered_as_prefix_does():
    noting, reference = Noting(shared_system("infill")), "Im alten Haus am See befindet sich eine Klinik."
    mtloop.simulate(noting, [SOURCE], [reference], editor="left-to-right")
    assert len(noting.noted) > 2
    for request, response in noting.noted:
        assert shared_system("prefix").respond([request]) == shared_system("lcd").respond([request]) == [response]


def test_right_words_that_a_blank_swept_over_come_back():
    text = answer("infill", ["Ein altes", None, "Klinikum."], FIRST).text
    assert "Haus am See ist" in text


def test_it_searches_for_another_word_each_time_that_one_is_rejected():
    texts = [FIRST]
    for _ in range(2):
        texts.append(answer("infill:caution=0", AROUND_THE_HOUSE, *texts).text)
    words = [set(RAW.split(text)) - set(RAW.split(" ".join(filter(None, AROUND_THE_HOUSE)))) for text in texts]
    assert words[0] == {"Haus"}
    assert words[1]
    assert sum(map(len, words)) == len(set().union(*words))


def test_each_part_can_be_switched_off():
    assert answer("infill:caution=0,rejected=ignore", AROUND_THE_HOUSE, FIRST).text == FIRST
    dropped = answer("infill:caution=0,rejected=drop", AROUND_THE_HOUSE, FIRST)
    assert (dropped.text, dropped.details["holes"]) == (FIRST.replace(" Haus ", " "), [len("Das alte")])


def test_more_caution_never_offers_more():
    parts, first = ["Das", None, "ist", None, "."], "Das betagte Ding ist nun eine Klinik."
    counts = [
        len(RAW.split(answer(f"infill:fill=likeliest,caution={caution}", parts, first).text)) for caution in (0, 3, 1e9)
    ]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > counts[-1] == 3


def test_a_word_that_is_rejected_in_one_gap_is_offered_in_another():
    parts = [*AROUND_THE_HOUSE[:2], "am See ist jetzt ein Krankenhaus", None]
    assert answer("infill", parts, "Das alte Ding am See ist jetzt ein Krankenhaus Haus").text == FIRST


def test_a_rejected_word_that_is_typed_later_is_kept():
    for parts in (["Das alte Haus", None, "."], [Kept("Das alte Haus", open=True), None, "."]):
        history = (Round(text=FIRST), Round(template=Template(AROUND_THE_HOUSE), text="Das alte Heim am See."))
        request = Request(source=SOURCE, pair=EN_DE, template=Template(parts), history=history)
        assert shared_system("infill").respond([request])[0].text.startswith("Das alte Haus")


def test_when_all_is_rejected_nothing_of_it_comes_back():
    assert set(RAW.split(answer("infill:caution=0", [None], FIRST).text)).isdisjoint(RAW.split(FIRST))


def test_no_word_at_the_edge_of_a_blank_comes_back_between_the_same_kept_words(held):
    checked = 0
    for dialogue in held[0]:
        for _, past in pairwise(dialogue.rounds):
            assert past.matched
            ends = [(0, 0), *past.template.locate(past.text), (len(past.text), 0)]
            fills = [past.text[left[1] : right[0]] for left, right in pairwise(ends)]
            fills = fills[past.template.parts[0] is not None :]
            covered = [span.old for span in past.revision.spans if span.op == "blank"]
            for old, fill in zip(covered, fills, strict=False):
                words = RAW.split(old)
                assert (
                    set(words)
                    .difference(words[1:-1] if past.template.parts[-1] else words[1:])
                    .isdisjoint(RAW.split(fill))
                )
                checked += bool(old.strip() and fill.strip())
    assert checked >= 5


def test_it_sees_nothing_but_the_request(held):
    """A new process gets them over the wire, last first, and with no name of a dialogue or a segment."""
    noted = held[1][::-1]
    lines = b"\n".join(request_to_json(replace(request, segment=None, dialogue=None)) for request, _ in noted)
    command = [sys.executable, "-m", "mtloop", "translate", "--system", "infill", "--jsonl"]
    answers = map(json.loads, subprocess.run(command, input=lines, capture_output=True, check=True).stdout.splitlines())
    assert [one["text"] for one in answers] == [response.text for _, response in noted]
    assert any("holes" in response.details for _, response in noted)
