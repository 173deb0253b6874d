"""Our network against transformers' Marian, on the same random weights."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import foreign
from transformers import MarianMTModel, MarianTokenizer

import mtloop
from mtloop import Pair, Request, Template
from mtloop.systems.model.loader import load_model, read_pretrained
from mtloop.systems.model.network import Padded

pytestmark = pytest.mark.slow

SOURCES = [*foreign.ENGLISH, "Zoë  sees 😀😀 the Haus"]
TARGETS = [*foreign.GERMAN, "Zoë sieht 😀😀 the house"]
VARIANTS = {
    "opus": {},
    "tagged": {
        "tags": [">>fra<<", ">>deu<<", ">>cmn_Hant<<", ">>cmn_Hans<<", ">>por<<", ">>pob<<", ">>hrv<<"],
        "languages": ("eng", "mul"),
    },
    "separate": {"separate": True, "activation_function": "relu"},
    "untied": {"tie_word_embeddings": False, "activation_function": "gelu", "scale_embedding": False},
}
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    return {name: foreign.marian(folder / name, **options) for name, options in VARIANTS.items()}


@pytest.fixture
def copy(models, tmp_path):
    return shutil.copytree(models["opus"], tmp_path / "copy")


def their_inputs(folder):
    tokenizer, tag = MarianTokenizer.from_pretrained(folder), ">>deu<< " * (folder.name == "tagged")
    return tokenizer, tokenizer([tag + one for one in SOURCES], text_target=TARGETS, padding=True, return_tensors="pt")


@torch.inference_mode()
def assert_same_probabilities(folder):
    model, (_, inputs) = read_pretrained(str(folder), "en-de"), their_inputs(folder)
    vocabulary = model.vocabulary
    sources = [[*model.source_tokens(source, "en-de"), vocabulary.end] for source in SOURCES]
    targets = Padded.of([[*vocabulary.encode(target), vocabulary.end] for target in TARGETS], CPU)
    shifted = inputs.input_ids + vocabulary.source_offset * (inputs.input_ids > vocabulary.unknown)
    assert sources == [row[real.bool()].tolist() for row, real in zip(shifted, inputs.attention_mask, strict=True)]
    assert torch.equal(targets.tokens[targets.real], inputs.labels[targets.real])
    inputs["labels"] = targets.tokens
    theirs = MarianMTModel.from_pretrained(folder).eval()(**inputs).logits[targets.real].log_softmax(1)
    ours = model.network.eval()([Padded.of(sources, CPU)], targets, vocabulary.start).log_softmax(1)
    torch.testing.assert_close(ours[:, : theirs.size(1)], theirs, atol=2e-4, rtol=0)


@pytest.mark.parametrize("name", VARIANTS)
def test_tokens_and_log_probabilities_are_those_of_transformers(models, name):
    assert_same_probabilities(models[name])


@pytest.mark.parametrize("name", VARIANTS)
def test_greedy_output_is_that_of_transformers(models, name):
    (tokenizer, inputs), theirs = their_inputs(models[name]), MarianMTModel.from_pretrained(models[name])
    system = mtloop.load_system(f"transformer:model={models[name]},beam=1")
    no_text = [token for token, text in enumerate(system.vocabulary.texts) if token and not text]
    for source, tokens, real in zip(SOURCES, inputs.input_ids, inputs.attention_mask.bool(), strict=True):
        request = Request(source=source, pair=Pair("en", "de"))
        limit = system.limit(request) + 1
        written = theirs.generate(tokens[None, real], num_beams=1, max_new_tokens=limit, suppress_tokens=no_text)[0]
        pieces = "".join(tokenizer.convert_ids_to_tokens(written[1:-1].tolist()))
        assert system.respond([request])[0].text == " ".join(pieces.replace("▁", " ").split())


def test_the_older_file_of_weights_loads_with_its_stored_positions(copy):
    torch.save(MarianMTModel.from_pretrained(copy).state_dict(), copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    assert_same_probabilities(copy)


@pytest.mark.parametrize(
    ("pair", "prompt"),
    [
        ("en-fr", ">>fra<<"),
        ("en-zh", ">>cmn_Hans<<"),
        ("en-hr", ">>hrv<<"),
        ("en-pt", ">>por<<"),
        ("en-zh-TW", ">>cmn_Hant<<"),
        ("en-US-fr-CA", ">>fra<<"),
    ],
)
def test_the_pair_chooses_the_tag(models, pair, prompt):
    assert load_model(str(models["tagged"]), "transformer", pair, CPU).prompts[pair] == prompt


@pytest.mark.parametrize(
    ("name", "pair"), [("opus", "de-en"), ("opus", "en-fr"), ("tagged", "en-es"), ("tagged", "fr-de")]
)
def test_a_model_for_another_pair_is_refused(models, command, name, pair):
    refusal = command(f"translate --system lcd:model={models[name]} --pair {pair}", stdin="Hello.").refusal
    assert f"does not translate {pair}" in refusal


@pytest.mark.parametrize("kind", ["transformer", "prefix", "lcd"])
@pytest.mark.parametrize(("pair", "given", "tag"), [("en-pt-BR", "pob", ">>pob<<"), ("en-bs", ">>hrv<<", ">>hrv<<")])
def test_target_code_chooses_the_tag(models, kind, pair, given, tag):
    system = mtloop.load_system(f"{kind}:model={models['tagged']},target_code={given}", pair=pair)
    theirs = MarianTokenizer.from_pretrained(models["tagged"])(f"{tag} {SOURCES[0]}").input_ids
    assert system.source_input(Request(source=SOURCES[0], pair=Pair.parse(pair))) == theirs
    assert system.provenance["target_code"] == given


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tagged", ",target_code=spa", "no tag >>spa<<: set target_code= to one of cmn_Hans, cmn_Hant, deu, fra, hrv"),
        ("tagged", " --pair en-es", "choose one of its tags with target_code="),
        ("tagged", ",target_code=pob --pair fr-pt", "does not translate fr-pt"),
        ("opus", ",target_code=deu", "cannot be told to write deu: leave out target_code"),
    ],
)
def test_a_tag_that_cannot_be_used_is_refused(models, command, name, options, message):
    assert message in command(f"translate --system lcd:model={models[name]}{options}", stdin="Hello.").refusal


def test_a_trained_model_keeps_the_tag_of_its_training(models, command, write):
    files = f"--source {write('en', foreign.ENGLISH)} --reference {write('pt', foreign.GERMAN)} --pair en-pt"
    train = f"train infill --model {models['tagged']} {files} --updates 1 --set base_first=true --set tuning_segments=0"
    assert command(f"{train} --set target_code=pob --out model").status == 0
    system = mtloop.load_system("infill:model=model,confidence=raw", pair="en-pt")
    assert system.runtime.model.prompts["en-pt"] == system.first.runtime.model.prompts["en-pt"] == ">>pob<<"
    assert "began with target_code = pob" in command(f"{train} --out model --resume").refusal


def test_an_ensemble_of_other_models_than_fairseqs_averages_log_probabilities(models):
    assert not mtloop.load_system(f"lcd:model={models['opus']},model={models['opus']}").runtime.averages_probabilities


def test_typed_text_never_becomes_a_control_token(models):
    vocabulary = read_pretrained(str(models["tagged"]), "en-de").vocabulary
    text = ">>fra<< </s> <pad>"
    for token in [*vocabulary.encode(text), *vocabulary.encode_source(text)]:
        assert token == vocabulary.unknown or vocabulary.text(token)


@pytest.mark.parametrize(
    "setting", [{"activation_function": "mish"}, {"normalize_before": True}, {"decoder_attention_heads": 2}], ids=str
)
def test_what_our_network_lacks_is_refused_by_name(copy, setting):
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_bytes()) | setting))
    with pytest.raises(mtloop.InputError, match=next(iter(setting))):
        read_pretrained(str(copy), "en-de")


@pytest.mark.parametrize("extra", ["encoder.layernorm_embedding.weight", "encoder.embed_positions.weight"])
def test_no_weight_is_silently_dropped(copy, extra):
    weights = load_file(copy / "model.safetensors") | {f"model.{extra}": torch.ones(8, 32)}
    save_file({name: tensor.clone() for name, tensor in weights.items()}, copy / "model.safetensors")
    with pytest.raises(mtloop.InputError, match="network lacks"):
        mtloop.load_system(f"transformer:model={copy}")


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "vocab.json", "target.spm"])
@pytest.mark.parametrize("left", [None, 0, 0.5])
def test_a_damaged_folder_is_refused(copy, file, left):
    content = (copy / file).read_bytes()
    (copy / file).unlink()
    if left is not None:
        (copy / file).write_bytes(content[: int(len(content) * left)])
    with pytest.raises(mtloop.InputError, match=str(copy)):
        mtloop.load_system(f"transformer:model={copy}")


@pytest.mark.parametrize(
    ("kind", "name", "method"),
    [("bitiimt", "tagged", "adapter"), ("ape", "separate", "adapter"), ("bitiimt", "separate", "full")],
)
def test_training_starts_from_it(models, command, write, kind, name, method):
    sources = [f"{line} {'the ' * count}" for count in range(8) for line in foreign.ENGLISH]
    files = f"--source {write('en', sources)} --reference {write('de', foreign.GERMAN * 8)}"
    files += " --draft de --set tune_margin=false" * (kind == "ape")
    train = f"train {kind} --model {models[name]} --method {method} {files} --set warmup=0 --set precision=fp32 --json"
    before, after = (command(f"{train} --updates {n} --out {n}").rows[0]["best_loss"] for n in (1, 20))
    assert after < before
    template = Template(["Das Ö", None, "."])
    request = Request(source=SOURCES[0], pair=Pair("en", "de"), template=template, draft="Das Ö Haus.")
    assert "Ö" in mtloop.load_system(f"{kind}:model=20").respond([request])[0].text
