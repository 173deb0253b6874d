"""A model with random weights wants nothing that a template asks for, so only the search can honour it."""

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import foreign
from support.any_template import templates, texts
from support.tiny import random_model

import mtloop
from mtloop import Kept, Pair, Request, Round, Template
from mtloop.systems.model.loader import read_pretrained
from mtloop.systems.training.initialization import learn_vocabulary

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["ours", "marian", "moses"])
def load(request, tmp_path_factory):
    folder, loaded = tmp_path_factory.mktemp("random"), {}
    if request.param == "ours":
        vocabulary = learn_vocabulary(foreign.GERMAN * 5, 90)
    else:
        make = foreign.marian if request.param == "marian" else foreign.fairseq_with_codes
        vocabulary = read_pretrained(str(make(folder / "foreign")), "en-de").vocabulary
    for kind in ("transformer", "bitiimt", "infill", "ape"):
        random_model(folder / kind, kind, vocabulary)
        random_model(folder / "quick" / kind, kind, vocabulary, decoder_layers=1)

    def system(kind, options="", quick=True):
        """Where only the search is on trial, one decoder layer will do, and plain products suit matrices so small."""
        model = (folder / "quick" if quick else folder) / (
            kind if kind in ("bitiimt", "infill", "ape") and "adapter=false" not in options else "transformer"
        )
        if (name := f"{kind}:model={model}{options}") not in loaded:
            with pytest.MonkeyPatch.context() as patch:
                if quick:
                    patch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
                loaded[name] = mtloop.load_system(name)
        return loaded[name]

    return system


def answer(system, **fields):
    [response] = system.respond([Request(source="Haus", pair=Pair.parse("en-de"), **fields)])
    assert response.error is None
    return response.text


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("kind", ["lcd", "bitiimt"])
@given(template=templates)
@example(template=Template([Kept("Haus😀", open=True)]))
@example(template=Template([None, Kept("Haus,", open=True)]))
@example(template=Template([Kept("HausSee", open=True)]))
@example(template=Template([Kept("ท", open=True)]))
def test_any_template_is_honoured(load, kind, beam, template):
    assert template.matches(answer(load(kind, f",beam={beam}"), template=template))


@settings(max_examples=20)
@pytest.mark.parametrize("options", ["", ",caution=0,beam=1", ",adapter=false,beam=2,caution=0.01"])
@example(template=Template([None, '"', None]), earlier=[])  # with Moses, a rejected word ends in an unfinished piece
@example(template=Template([Kept("Haus", open=True), "Haus"]), earlier=[])
@given(template=templates, earlier=st.lists(st.tuples(templates, st.none() | texts), max_size=3))
def test_infill_honours_any_template_after_any_history(load, options, template, earlier):
    infill = load("infill", options, quick=False)
    history = [Round(template=sent, text=text) for sent, text in earlier]
    history.append(Round(template=template, text=answer(infill, template=template)))  # so its own words are rejected
    [response] = infill.respond([Request(source="Haus", pair=Pair("en", "de"), template=template, history=(*history,))])
    assert response.error is None
    assert template.matches(response.text)
    assert all(0 <= hole <= len(response.text) for hole in response.details.get("holes", []))


@given(templates)
def test_any_prefix_is_honoured(load, template):
    assert template.prefix().matches(answer(load("prefix"), template=template))


@settings(max_examples=30)
@given(st.lists(texts, min_size=1, max_size=4))
def test_in_free_order_every_part_occurs(load, parts):
    text = answer(load("lcd", ",order=free"), template=Template(one for part in parts for one in (part, None)))
    for part in parts:
        assert Template([None, *[part, None] * parts.count(part)]).matches(text)


@settings(max_examples=10)
@pytest.mark.parametrize("kind", ["lcd", "bitiimt"])
@given(several=st.lists(templates, min_size=2, max_size=4))
def test_a_batch_answers_as_its_requests_do_alone(load, kind, several):
    requests = [
        Request(source="See " * length, pair=Pair.parse("en-de"), template=template)
        for length, template in enumerate(several, 1)
    ]
    system = load(kind, quick=False)
    together = [response.text for response in system.respond(requests)]
    assert together == [system.respond([request])[0].text for request in requests]


@given(texts)
def test_a_post_editor_never_loses_a_character_that_it_cannot_spell(load, draft):
    def unknown(text):
        return [character for character in text if character in "é😀中<>/_▁" + spaces]

    spaces = "\t\xa0" * load("ape").model.vocabulary.marks_spaces  # to Moses they are spaces like any other

    assert unknown(answer(load("ape"), draft=draft)) == unknown(draft)
