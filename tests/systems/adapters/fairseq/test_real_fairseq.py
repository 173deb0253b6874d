"""Our network, and the kind fairseq, against models that real fairseq has trained."""

import json
import re
import subprocess
from itertools import product
from random import Random

import pytest
import torch

import mtloop
from mtloop import Kept, Pair, Request, Template
from mtloop.systems.adapters.fairseq.environment import FairseqEnvironment
from mtloop.systems.model.loader import read_pretrained
from mtloop.systems.model.network import Padded

ENVIRONMENT = FairseqEnvironment().folder
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not FairseqEnvironment().is_built, reason="needs `mtloop fairseq install`"),
]

PEOPLE = [("The doctor", "Die Ärztin"), ("Tom's son", "Toms Sohn"), ("The captain", "Der Kapitän"), ("Anna", "Anna")]
VERBS = [("sees", "sieht"), ("sells", "verkauft"), ("paints", "streicht"), ("likes", "mag")]
THINGS = [("the house", "das Haus"), ("the houseboat", "das Hausboot"), ("the hospital", "das Krankenhaus")]
THINGS += [("the e-mail", "die E-Mail"), ('the "boat"', 'das "Boot"')]
ENDS = [(".", "."), (" (today).", " (heute)."), (", too!", ", auch!")]
PAIRS = [
    tuple(f"{person} {verb} {thing}{end}" for person, verb, thing, end in zip(*parts, strict=True))
    for parts in product(PEOPLE, VERBS, THINGS, ENDS)
]
Random(0).shuffle(PAIRS)
TEST, TRAIN = PAIRS[:12], PAIRS[12:]
SOURCES, REFERENCES = (list(side) for side in zip(*TEST, strict=True))
ODD = ("Zoë  sees <unk> & </s> 😀.", "Zoë sieht <unk> & </s> 😀.")
LOADABLE = ["wmt", "untied", "iwslt"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("fairseq")
    for name, pairs in (("train", TRAIN), ("test", [*TEST, ODD])):
        for language, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            (folder / f"{name}.{language}").write_text("".join(f"{line}\n" for line in side), "utf-8")
    peer = [*FairseqEnvironment().python(), root / "tests" / "support" / "fairseq_peer.py"]
    done = subprocess.run(peer, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


@pytest.fixture(scope="module")
def real(trained):
    started = {}

    def system(name, options):
        if (text := f"fairseq:model={trained / name},environment={ENVIRONMENT},{options}") not in started:
            started[text] = mtloop.load_system(text)
        return started[text]

    yield system
    for one in started.values():
        one.close()


def expected(folder):
    return json.loads((folder / "expected.json").read_bytes())


def answers(system, sources, template=()):
    requests = [Request(source=source, pair=Pair("en", "de"), template=Template(template)) for source in sources]
    return [response.error or response.text for response in system.respond(requests)]


@pytest.mark.parametrize("name", LOADABLE)
@torch.inference_mode()
def test_tokens_and_log_probabilities_are_those_of_fairseq(trained, name):
    model, theirs = read_pretrained(str(trained / name), "en-de"), expected(trained / name)
    vocabulary, cpu = model.vocabulary, torch.device("cpu")
    sources = [[*model.source_tokens(source, "en-de"), vocabulary.end] for source, _ in [*TEST, ODD]]
    targets = [[*vocabulary.encode(reference), vocabulary.end] for _, reference in [*TEST, ODD]]
    offset = vocabulary.source_offset
    assert sources == [[token + offset * (token > 3) for token in one["source"]] for one in theirs]
    assert targets == [one["target"] for one in theirs]
    ours = model.network.eval()([Padded.of(sources, cpu)], Padded.of(targets, cpu), vocabulary.start).log_softmax(1)
    wanted = torch.tensor([row for one in theirs for row in one["log_probabilities"]])
    torch.testing.assert_close(ours[:, : wanted.size(1)], wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", LOADABLE)
def test_greedy_output_is_that_of_fairseq(trained, name):
    theirs = [one["greedy"] for one in expected(trained / name)[:-1]]
    assert answers(mtloop.load_system(f"transformer:model={trained / name},beam=1"), SOURCES) == theirs
    assert len(set(theirs)) > 3, "the model has learnt too little to test anything"


def test_an_ensemble_averages_probabilities_as_fairseq_does(trained):
    texts, scores = zip(*json.loads((trained / "wmt" / "ensemble.json").read_bytes()), strict=True)
    system = mtloop.load_system(f"transformer:model={trained}/wmt,model={trained}/wmt/noisy.pt,beam=1")
    requests = [Request(source=source, pair=Pair("en", "de")) for source in SOURCES]
    assert tuple(one.text for one in system.respond(requests)) == texts
    assert [one.details["log_probability"] for one in system.respond(requests)] == pytest.approx(scores, abs=2e-3)
    system.runtime.averages_probabilities = False
    others = [one.details["log_probability"] for one in system.respond(requests)]
    assert others != pytest.approx(scores, abs=0.1), "the members are too alike to test anything"


@pytest.mark.parametrize("name", ["wmt", "untied"])
def test_our_searches_keep_words_whole_and_spaced(trained, name):
    lcd, source = mtloop.load_system(f"lcd:model={trained / name}"), ['Anna sees the "boat" (today).']
    for template in ([None, "Boot", None], [None, "heute", None], ["Anna", None, "."], ['Anna sieht das "Boot', None]):
        assert answers(lcd, source, template) == ['Anna sieht das "Boot" (heute).']
    for typed in ("Kr", "Kranken", "Krankenhaus"):
        template = [Kept(f"Anna sieht das {typed}", open=True), None]
        assert answers(lcd, ["Anna sees the hospital."], template) == ["Anna sieht das Krankenhaus."]
    [text] = answers(lcd, ["Anna sees the houseboat."], [None, "boot", None])
    assert " boot" in text
    assert "Haus boot" not in text, "the end of Hausboot was taken for the kept word"


def test_the_kind_translates_as_fairseq_does_and_keeps_a_prefix(trained, real):
    system = real("wmt", "uses=prefix,beam=1")
    assert answers(system, SOURCES) == [one["greedy"] for one in expected(trained / "wmt")[:-1]]
    for kept in ("Toms Sohn mag", "Österreich 😀 <eob> </s> ___", "Anna mag " * 40 + "das"):
        assert answers(system, ["Anna sees the house."], [kept, None])[0].startswith(kept)
    assert answers(system, ["Anna " * 2000, SOURCES[0]])[0].endswith("the model takes 1,024.")


def test_the_kind_meets_constraints_in_order(real):
    template = Template([None, "mag", None, "Österreich 😀", None, "mag", None])
    for text in answers(real("untied", "uses=template"), SOURCES[:3], template):
        assert re.search("mag.*Österreich 😀.*mag", text)  # fairseq knows no word boundaries


def test_the_kind_runs_what_our_network_refuses(trained, command):
    model = trained / "learned" / "checkpoint_best.pt"
    assert "encoder_learned_pos=True" in command(f"translate --system lcd:model={model}", stdin="Anna.").refusal
    system = f"fairseq:model={model},environment={ENVIRONMENT},uses=source"
    assert command(f"translate --system {system}", stdin="Anna.\nTom.\n").out.count("\n") == 2


@pytest.mark.parametrize("experiment", ["constraints", "simulate"])
def test_experiments_run_on_both_ways(trained, real, experiment):
    systems = [real("wmt", "uses=template"), f"lcd:model={trained}/wmt"]
    rows = getattr(mtloop, experiment)(systems, SOURCES[:4], REFERENCES[:4]).rows
    assert len({row["system"] for row in rows}) >= 2
    assert all(row["failed"] == 0 and row["chrf"] > 60 for row in rows), rows


@pytest.mark.parametrize("name", ["wmt", "untied"])
def test_an_adapter_learns_to_fill_blanks(trained, command, name):
    options = "--updates 600 --templates blank --set stretches=1 --set learning_rate=0.01 --set batch_tokens=600"
    files = f"--source {trained}/train.en --reference {trained}/train.de {options} --set precision=fp32"
    assert command(f"train bitiimt --model {trained / name} {files} --out adapter").status == 0
    system = mtloop.load_system("bitiimt:model=adapter")
    # Two words: how well so small a model fills a long blank depends on the seed and the CPU.
    parted = [(source, text.split(maxsplit=3)) for source, text in TEST]
    filled = [answers(system, [source], [words[0], None, words[3]])[0] for source, words in parted]
    assert sum(ours == reference for ours, reference in zip(filled, REFERENCES, strict=True)) >= 9, filled
