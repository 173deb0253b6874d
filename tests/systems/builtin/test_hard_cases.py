"""The hard cases of decoding, on the real model and the shipped weights."""

import pytest
import torch
from support.shared_systems import shared_system

import mtloop
from mtloop import Kept, Pair, Request, Template

pytestmark = pytest.mark.slow

SOURCE = "The old house by the lake is now a hospital."
APE = "ape:domain=any,max_changes=99"  # so that its search answers, whatever the text
each_kind = pytest.mark.parametrize("kind", ["lcd", "bitiimt"])


@pytest.fixture(autouse=True)
def tensors_name_their_device():
    """One that does not is made on `meta` and fails here, as it would beside a GPU's."""
    with torch.device("meta"):
        yield


def request(parts=(), source=SOURCE, **fields):
    return Request(source=source, pair=Pair.parse("en-de"), template=Template(parts), **fields)


def text(kind, parts=(), source=SOURCE):
    [response] = mtloop.translate(shared_system(kind), request(parts, source))
    assert response.error is None
    return response.text


@pytest.mark.parametrize("kind", ["lcd:beam=2", "bitiimt:beam=2"])
def test_more_constraint_tokens_than_the_beam_is_wide(kind):
    parts = [None, "uralte Fachwerkgebäude", None, "Bodenseeufer", None, "Unfallklinikum", None]
    assert Template(parts).matches(text(kind, parts))


@pytest.mark.parametrize("kind", ["lcd", "lcd:order=free", "bitiimt"])
def test_the_same_constraint_twice_occurs_twice(kind):
    assert Template([None, "See", None, "See", None]).matches(text(kind, [None, "See", None, "See", None]))


@pytest.mark.parametrize("kind", ["lcd", "lcd:order=free", "bitiimt"])
def test_a_longer_word_does_not_meet_a_constraint(kind):
    assert "Hausboot" in text("transformer", source="We live on a houseboat.")
    assert "Haus" in text(kind, [None, "Haus", None], "We live on a houseboat.").replace(".", " ").split()


@pytest.mark.parametrize("kind", ["prefix", "lcd", "bitiimt"])
@pytest.mark.parametrize("typed", ["Kranken", "Krankenh", "Kra"])
def test_a_half_typed_word_is_completed(kind, typed):
    start = "Das alte Haus am See ist jetzt ein "
    assert text(kind, [Kept(start + typed, open=True), None]) == start + "Krankenhaus."


@each_kind
def test_kept_text_at_either_end_stays_there(kind):
    written = text(kind, ["Heute", None, "am See"])
    assert written.startswith("Heute ")
    assert written.endswith(" am See")


@each_kind
def test_only_blanks_are_plain_translation(kind):
    assert text(kind, [None, None]) == text(kind)
    assert "Krankenhaus" in text(kind)


@each_kind
def test_no_blank_needs_no_model(kind, monkeypatch):
    monkeypatch.setattr(shared_system(kind), "carry_out", None)
    assert text(kind, ["Ganz  anders", "."]) == "Ganz  anders."


@each_kind
def test_a_blank_after_a_whole_sentence_stays_empty(kind):
    whole = "Das alte Haus am See ist jetzt ein Krankenhaus."
    assert text(kind, [whole, None]) == whole


@each_kind
def test_kept_text_may_be_longer_than_any_translation(kind):
    long = " ".join(["sehr lange Rede"] * 30)
    assert long in text(kind, [None, long, None], "Yes.")


@pytest.mark.parametrize("kind", ["prefix", "lcd", "bitiimt"])
def test_kept_text_comes_back_character_for_character(kind):
    odd = "Österreich 😀 <eob> </s> ___ <extra_id_0> ﬁ"
    assert text(kind, [odd, None]).startswith(odd)


@pytest.mark.parametrize("kind", ["transformer", "lcd", "bitiimt", "infill", APE])
def test_a_source_that_is_too_long_fails_alone(kind):
    requests = [request(source="word " * 600, draft="Wort"), request(draft="Das Haus.")]
    long, short = mtloop.translate(shared_system(kind), requests)
    assert "the model takes 512" in long.error
    assert "Haus" in short.text


@pytest.mark.parametrize("kind", ["transformer", "prefix", "lcd", "bitiimt", "infill", APE])
def test_a_batch_answers_as_its_requests_do_alone(kind):
    requests = [
        request(["Jenes", None, "Klinik", None], draft="Das alt Haus am See ist jetzt eine Krankenhaus."),
        request(source="Yes.", draft="Ja."),
        request([None, "regnet", None], "It has been raining for days, and the river is rising.", draft="Es regnet."),
    ]
    together = mtloop.translate(shared_system(kind), requests)
    assert [one.text for one in together] == [mtloop.translate(shared_system(kind), one)[0].text for one in requests]


def test_the_french_adapter_fills_blanks():
    asked = Request(
        source="The dog sleeps in the garden.", pair=Pair.parse("en-fr"), template=Template(["Le chiot", None])
    )
    [response] = mtloop.translate("bitiimt", asked, pair="en-fr")
    assert response.text.startswith("Le chiot ")
    assert response.text.endswith(" dans le jardin.")


KINDS = ["transformer", "prefix", "lcd", "bitiimt", "infill", APE]
EASY = request(["Das alte", None, "Krankenhaus", None], draft="Das alte Haus am See ist jetzt ein Krankenhaus.")


@pytest.mark.parametrize("kind", KINDS)
def test_the_fast_setting_is_named_and_agrees_where_the_model_is_sure(kind):
    fast = shared_system(kind, device="cpu", precision="int8", shortlist="shipped")
    assert (fast.provenance["precision"], fast.provenance["shortlist"]["tokens"]) == ("int8", 10_240)
    # Names are in no shortlist, and come from the source and the kept text.
    rare = request([None, "Breakfast", None], "Whittaker thanked Starbucks.", draft="Whittaker dankte Starbucks.")
    alone, together = mtloop.translate(fast, EASY), mtloop.translate(fast, [rare, EASY])
    assert alone[0].text == together[1].text == mtloop.translate(shared_system(kind), EASY)[0].text
    assert "Starbucks" in together[0].text
    assert kind not in ("lcd", "bitiimt") or rare.template.matches(together[0].text)


def test_a_model_of_an_earlier_release_is_the_same_system():
    """Studies and --resume refuse a system whose provenance has changed."""
    assert shared_system("lcd").provenance.keys() == {"models", "beam", "length_penalty", "device", "precision"}


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_gpu_answers_as_the_processor_does(kind, precision):
    hard = request(["Jenes", None, "Klinik", None], draft="Das alt Haus am See ist jetzt eine Krankenhaus.")
    asked = [EASY, hard] if precision == "fp32" else [EASY]
    on_gpu = mtloop.load_system(kind, precision=precision)
    assert torch.cuda.get_device_name() in on_gpu.provenance["device"]
    texts = [[one.text for one in mtloop.translate(one, asked, device="cpu")] for one in (on_gpu, kind)]
    assert texts[0] == texts[1]
