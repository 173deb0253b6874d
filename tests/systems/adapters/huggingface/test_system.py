"""transformers and ctranslate2 with the real t5-small, held to our own network."""

import subprocess
import sys
from functools import cache

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support.shared_systems import shared_system
from support.studying import INTERACTIVE, Script, ServerProcess, create, study_file

import mtloop
from mtloop import Kept, Pair, Request, Template
from mtloop.harness.core.protocol import Numerics
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.systems.model.files import DEFAULT_MODEL, fetch

pytestmark = pytest.mark.slow

SOURCE = "The old house by the lake is now a hospital."
SOURCES = [SOURCE, "Yes.", "It has been raining for days, and the river is rising.", "Öl costs 5 € in Österreich."]
KINDS = ["transformers", "ctranslate2"]
peer = cache(mtloop.load_system)  # these are let go after this file, with their cache folder
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MTLOOP_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
    peer.cache_clear()


def system(name):
    return (peer if name.startswith(tuple(KINDS)) else shared_system)(name)


def request(parts=(), source=SOURCE):
    return Request(source=source, pair=Pair.parse("en-de"), template=Template(parts))


def texts(kind, *requests):
    responses = mtloop.translate(system(kind), list(requests))
    assert [response.error for response in responses] == [None] * len(requests)
    return [response.text for response in responses]


@each_kind
def test_greedy_output_is_that_of_our_own_network(kind):
    free = [request(source=source) for source in SOURCES]
    assert texts(f"{kind}:beam=1", *free) == texts("transformer:beam=1", *free)
    forced = [request(["Jenes alte Haus", None]), request(["Seit Tagen", None], SOURCES[2])]
    assert texts(f"{kind}:beam=1", *forced) == texts("prefix:beam=1", *forced)


@each_kind
def test_a_batch_answers_as_its_requests_do_alone(kind):
    requests = [request(["Jenes", None]), request(source="Yes."), request(["Seit vielen Tagen", None], SOURCES[2])]
    assert texts(kind, *requests) == [texts(kind, one)[0] for one in requests]


@each_kind
def test_a_kept_word_is_not_continued(kind):
    source, start = "We live on a houseboat.", "Wir leben auf einem Haus"
    free, forced = texts(kind, request(source=source), request([start, None], source))
    assert free == f"{start}boot."
    assert Template([start, None]).matches(forced)
    assert forced != f"{start} boot."  # the search avoided it, and no space was merely put in


@each_kind
def test_a_half_typed_word_is_completed(kind):
    start = "Das alte Haus am See ist jetzt ein "
    typed = [request([Kept(start + half, open=True), None]) for half in ("Kranken", "Krankenh", "Kra", "Hosp")]
    *expected, unexpected = texts(f"{kind}:beam=1", *typed)
    assert expected == [f"{start}Krankenhaus."] * 3
    assert unexpected.startswith(f"{start}Hosp")
    assert texts(kind, request([Kept("Das alte Kranken", open=True)])) == ["Das alte Krankenhaus"]


@each_kind
def test_kept_text_may_be_whole_long_or_odd(kind):
    whole, long = "Das alte Haus am See ist jetzt ein Krankenhaus.", " ".join(["sehr lange Rede"] * 12)
    odd = "Österreich 😀 <eob> </s> ＜/s＞ ___ <extra_id_0> ﬁ  x"
    answers = texts(kind, request([whole, None]), request([long, None], "Yes."), request([odd, None]), request([odd]))
    assert (answers[0], answers[1][: len(long)], answers[2][: len(odd)], answers[3]) == (whole, long, odd, odd)
    assert len(answers[2]) > len(odd)


@each_kind
@settings(max_examples=10)
@given(st.lists(st.builds(Kept, st.text(min_size=1, max_size=5), st.booleans()), max_size=2), st.booleans())
def test_any_prefix_is_honoured(kind, parts, blank):
    template = Template([*(Kept(part.text) for part in parts[:-1]), *parts[-1:], *[None] * blank])
    [text] = texts(f"{kind}:beam=1", request(template, "Yes."))
    assert not template or template.matches(text)


@each_kind
def test_control_tokens_in_a_source_are_text(kind):
    tokens = system(kind).tokens
    assert tokens.control & set(tokens.of_source("a </s> <pad> <extra_id_0>")[:-1]) == {tokens.tokenizer.unk_token_id}


@each_kind
def test_what_the_model_cannot_take_fails_alone(kind):
    french = Request(source=SOURCE, pair=Pair.parse("en-fr"))
    long, other, short = system(kind).respond([request(source="word " * 600), french, request(source="Yes.")])
    assert "The source has 606 tokens, and the model takes 512" in long.error
    assert "not for en-fr" in other.error
    assert short.text == "Ja."


@each_kind
def test_provenance_names_the_revision_the_library_and_the_settings(kind):
    stored = system(kind).provenance
    assert stored["models"] == [fetch(DEFAULT_MODEL, ["config.json"])[1]]
    assert stored[kind] == sys.modules[kind].__version__
    assert (stored["beam"], stored["precision"], stored["prompt"]) == (5, "fp32", "translate English to German: ")


def test_a_pair_that_the_model_does_not_declare_needs_a_prompt(command):
    assert 'prompt="translate German to English: "' in command("translate --system ctranslate2 --pair de-en").refusal
    french = mtloop.load_system('ctranslate2:prompt="translate English to French: ",precision=int8')
    assert french.respond([request(source="The house is small.")])[0].text == "La maison est petite."
    assert french.translator.compute_type.startswith("int8")


def test_the_runs_precision_counts_unless_the_option_is_given():
    def load(name):
        return NamedSystem.parse(f"{name},uses=source").load(Pair.parse("en-de"), "cpu", Numerics("int8"))

    assert load("ctranslate2:beam=1").translator.compute_type.startswith("int8")
    assert load("ctranslate2:precision=fp32").translator.compute_type == "float32"
    with pytest.raises(mtloop.InputError, match="give it precision=fp32"):
        load("transformers:beam=1")


def test_ctranslate2_takes_as_many_threads_as_torch(monkeypatch):
    import ctranslate2

    asked = {}
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr(ctranslate2, "Translator", lambda _, **options: asked.update(options))
    mtloop.load_system("ctranslate2:uses=source")
    assert asked["intra_threads"] == 3


@each_kind
def test_the_three_experiments(kind):
    theirs, data = system(f"{kind}:beam=1"), (["The dog sleeps."], ["Der kleine Hund schläft."])
    rows = mtloop.constraints([theirs], *data).rows
    assert {(row["failed"], row["kept"]) for row in rows} == {(0, 1)}
    assert rows[-1]["bleu"] == pytest.approx(100)
    row, ours = mtloop.simulate([theirs, system("prefix:beam=1")], *data).rows
    assert (row["failed"], row["kept"], row["rounds"], row["cost"]) == (0, 1, ours["rounds"], ours["cost"])
    row, ours, _ = mtloop.replay([theirs, system("prefix:beam=1")], *data, draft=["Ein Hund schläft."]).rows
    assert (row["failed"], row["kept"], row["ter"]) == (0, 1, ours["ter"])


def test_a_participant_gets_a_completion():
    [link] = create(study_file([INTERACTIVE | {"system": "ctranslate2:beam=1"}], segments=1))
    with ServerProcess() as server:
        person = Script(server.address + link)
        first = person.to_editor()["first"]
        person.log("edit", at=0, remove=len(first), text="Unser ▢")
        [splice] = person.post("refill", request=person.log("refill")).json()["splices"]
    assert "Hund" in first
    assert "Hund" in splice["text"]


@each_kind
def test_a_missing_extra_is_named_and_the_kind_is_still_listed(kind, command, monkeypatch):
    monkeypatch.setitem(sys.modules, kind, None)
    assert f"-m pip install 'mtloop[{kind}]'" in command("translate --system", kind).refusal


def test_the_kinds_are_imported_without_their_libraries():
    modules = ", ".join(f"mtloop.systems.adapters.huggingface.{kind}" for kind in KINDS)
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert not set({KINDS}) & set(sys.modules)"], check=True
    )
