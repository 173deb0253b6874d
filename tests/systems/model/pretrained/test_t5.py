"""Our network against transformers' on the same weights."""

import json
import shutil

import pytest
import torch
from huggingface_hub import hf_hub_download
from support.shared_systems import shared_system
from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

import mtloop
from mtloop.systems.model.network import Padded
from mtloop.systems.model.pretrained.t5 import read_t5

pytestmark = pytest.mark.slow

SMALL = "google-t5/t5-small"
PROMPT = "translate English to German: "
SOURCES = [
    "The house is by the lake.",
    "Yes.",
    "After a long debate, the council agreed on Tuesday to rebuild the old bridge for 4.5 million euros.",
    'She said: "I don\'t know where the children are."',
]
TARGETS = ["Das Haus liegt am See.", "Ja.", "Der Rat beschloss, die alte Brücke neu zu bauen.", "Sie weiß es nicht."]


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(SMALL)


@torch.inference_mode()
def assert_same_logits(name, tokenizer):
    ours, theirs = read_t5(name), T5ForConditionalGeneration.from_pretrained(name).eval()
    sources = tokenizer([PROMPT + source for source in SOURCES], padding=True, return_tensors="pt")
    targets = tokenizer(TARGETS, padding=True, return_tensors="pt")
    real = targets.attention_mask.bool()
    expected = theirs(**sources, labels=targets.input_ids).logits[real]
    found = ours.network.eval()(
        [Padded(sources.input_ids, sources.attention_mask.bool())], Padded(targets.input_ids, real), 0
    )
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("name", [SMALL, "google-t5/t5-base"])
def test_logits_are_those_of_transformers(name, tokenizer):
    assert_same_logits(name, tokenizer)


def test_tokens_are_those_of_transformers(tokenizer):
    vocabulary = shared_system("transformer:beam=1").vocabulary
    for text in SOURCES + TARGETS:
        assert [*vocabulary.encode(text), vocabulary.end] == tokenizer(text).input_ids


def test_greedy_output_is_that_of_transformers(tokenizer):
    sources = tokenizer([PROMPT + source for source in SOURCES], padding=True, return_tensors="pt")
    written = T5ForConditionalGeneration.from_pretrained(SMALL).generate(**sources, num_beams=1, max_new_tokens=80)
    expected = tokenizer.batch_decode(written, skip_special_tokens=True)
    assert [response.text for response in mtloop.translate(shared_system("transformer:beam=1"), SOURCES)] == expected


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A T5 of another shape, as transformers saves it."""
    folder = tmp_path_factory.mktemp("t5")
    torch.manual_seed(0)
    tasks = {"translation_en_to_de": {"prefix": PROMPT}}
    shape = {"d_model": 32, "d_kv": 5, "d_ff": 48, "num_layers": 3, "num_decoder_layers": 2, "num_heads": 3}
    config = T5Config(**shape, decoder_start_token_id=0, task_specific_params=tasks)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    shutil.copy(hf_hub_download(SMALL, "spiece.model"), folder)
    return folder


@pytest.fixture
def saved(original, tmp_path):
    return shutil.copytree(original, tmp_path / "t5")


def test_a_folder_loads(saved, tokenizer):
    assert_same_logits(str(saved), tokenizer)


def test_a_later_t5_is_left_to_transformers_and_not_misread(saved):
    config = json.loads((saved / "config.json").read_bytes())
    (saved / "config.json").write_text(json.dumps(config | {"feed_forward_proj": "gated-gelu"}))
    with pytest.raises(mtloop.InputError, match="not an original T5"):
        read_t5(str(saved))
    assert "transformers" in mtloop.load_system(f"transformer:model={saved}").provenance["models"][0]


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "spiece.model"])
@pytest.mark.parametrize("damage", ["halved", "missing"])
def test_a_damaged_folder_is_refused(saved, file, damage):
    content = (saved / file).read_bytes()
    (saved / file).unlink()
    if damage == "halved":
        (saved / file).write_bytes(content[: len(content) // 2])
    with pytest.raises(mtloop.InputError, match=str(saved)):
        mtloop.load_system(f"transformer:model={saved}")
