"""Other families, as small random models, held to transformers used as each family's documentation says."""

import json
import os
import shutil
from functools import cache
from pathlib import Path

import pytest
import torch
import transformers
from ctranslate2.converters import TransformersConverter
from safetensors.torch import load_file, save_file
from support.tiny_families import FAMILIES, TEXT, save_family

import mtloop
from mtloop import InputError, Pair, Request, Template

pytestmark = pytest.mark.slow

each_kind = pytest.mark.parametrize("kind", ["transformers", "ctranslate2"])
# For English to Dutch and to German: the source's code, then the two targets'.
CODES = {
    "m2m100": ("en", "nl", "de"),
    "nllb": ("eng_Latn", "nld_Latn", "deu_Latn"),
    "mbart": ("en_XX", "nl_XX", "de_DE"),
    "mbart50": ("en_XX", "nl_XX", "de_DE"),
    "marian-many": (None, ">>nld<<", ">>deu<<"),
}


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MTLOOP_CACHE", str(root / "cache"))
        yield cache(lambda family: save_family(family, root / family))


@pytest.fixture
def marian(folder_of):
    """A copy to damage."""
    return Path(shutil.copytree(folder_of("marian"), "marian"))


def answers(name, sources=TEXT[::2], pair="en-de", parts=()):
    requests = [Request(source=source, pair=Pair.parse(pair), template=Template(parts)) for source in sources]
    return mtloop.load_system(name, pair=pair).respond(requests)


def texts(*arguments, **options):
    return [response.error or response.text for response in answers(*arguments, **options)]


def refusal(name, pair="en-de"):
    with pytest.raises(InputError) as raised:
        mtloop.load_system(name, pair=pair)
    return str(raised.value)


def by_the_book(folder, source, source_code=None, target_code=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **({"src_lang": source_code} if source_code else {}))
    limit, options = 2 * len(tokenizer.tokenize(source)) + 10, {}
    if folder.name == "mbart":
        options["decoder_start_token_id"] = tokenizer.convert_tokens_to_ids(target_code)
    elif source_code:
        code = f"__{target_code}__" if folder.name == "m2m100" else target_code
        options["decoder_input_ids"] = torch.tensor([tokenizer.convert_tokens_to_ids(["</s>", code])])
    elif target_code:
        source = f"{target_code} {source}"
    never = {*tokenizer.all_special_ids, *(token for name, token in tokenizer.get_vocab().items() if ">>" in name)}
    never -= {tokenizer.eos_token_id}
    [written] = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).generate(
        **tokenizer(source, return_tensors="pt"), max_new_tokens=limit, suppress_tokens=list(never), **options
    )
    return " ".join(tokenizer.decode(written, skip_special_tokens=True).split())


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_told_the_languages_of_the_pair(family, folder_of):
    folder, sources = folder_of(family), ["The old house.", "Yes."]
    source_code, dutch, german = CODES.get(family, (None, None, None))
    expected = [by_the_book(folder, source, source_code, german) for source in sources]
    assert all(expected)
    for kind in ("transformers", "ctranslate2"):
        assert texts(f"{kind}:model={folder},beam=1", sources) == expected
    if dutch:
        in_dutch = [by_the_book(folder, source, source_code, dutch) for source in sources]
        assert texts(f"ctranslate2:model={folder},beam=1", sources, "en-nl") == in_dutch != expected


@pytest.mark.parametrize("family", FAMILIES)
def test_both_libraries_complete_a_prefix_alike(family, folder_of):
    parts = ["Das Öl de_DE >>nld<< Haus", None]
    ours, theirs = (
        texts(f"{kind}:model={folder_of(family)},beam=1", ["Yes.", "A house."], parts=parts)
        for kind in ("transformers", "ctranslate2")
    )
    assert ours == theirs
    assert all(Template(parts).matches(text) for text in ours)


@pytest.mark.parametrize(
    ("family", "pair", "options", "message"),
    [
        ("marian", "de-en", "", "source language of model .* is en, not de"),
        ("marian", "en-fr", "", "target language of model .* is de, not fr"),
        ("marian-many", "en-fr", "", r"no language code fr: set target_code= .*\(deu, nld"),
        ("nllb", "zh-en", "", r"several codes for zh: set source_code= .*\(zho_Hans, zho_Hant\)"),
        ("nllb", "en-de", ",target_code=de", r"no language code de: .*\(deu_Latn\)"),
        ("m2m100", "en-xx", "", "no language code xx"),
    ],
)
def test_a_language_is_never_guessed(family, pair, options, message, folder_of):
    with pytest.raises(InputError, match=message):
        mtloop.load_system(f"transformers:model={folder_of(family)}{options}", pair=pair)


@pytest.mark.parametrize(
    ("family", "pair", "codes"),
    [("nllb", "zh-TW-en", ("zho_Hant", "eng_Latn")), ("mbart", "en-de-CH", ("en_XX", "de_DE"))],
)
def test_a_variety_gets_the_closest_code(family, pair, codes, folder_of):
    system = mtloop.load_system(f"transformers:model={folder_of(family)}", pair=pair)
    assert (system.provenance["source_code"], system.provenance["target_code"]) == codes


def test_codes_may_be_given_and_are_stored(folder_of):
    system = mtloop.load_system(f"transformers:model={folder_of('nllb')},source_code=zho_Hant", pair="zh-en")
    assert (system.provenance["source_code"], system.provenance["target_code"]) == ("zho_Hant", "eng_Latn")


@each_kind
def test_a_model_that_was_tuned_for_another_target_is_refused(kind, folder_of):
    shutil.copytree(folder_of("mbart50"), "tuned")
    french = transformers.AutoTokenizer.from_pretrained("tuned").convert_tokens_to_ids("fr_XX")
    Path("tuned/generation_config.json").write_text(json.dumps({"forced_bos_token_id": french}))
    assert "is set up to write fr_XX" in refusal(f"{kind}:model=tuned")
    assert texts(f"{kind}:model=tuned,target_code=de_DE") == texts(f"{kind}:model={folder_of('mbart50')}")


def test_a_models_own_sampling_settings_do_not_count(marian):
    before = texts("transformers:model=marian")
    own = {"do_sample": True, "temperature": 5.0, "no_repeat_ngram_size": 1, "max_length": 3}
    (marian / "generation_config.json").write_text(json.dumps(own))
    assert texts("transformers:model=marian") == before


@each_kind
def test_nothing_is_cut_where_the_positions_end(kind, marian):
    name = f"{kind}:model=marian,beam=1"
    assert "the model takes 96" in texts(name, ["a " * 200])[0]
    assert "The prefix has" in texts(name, ["Yes."], parts=["a " * 200, None])[0]
    assert "outgrew the 96 tokens" in texts(name, ["a " * 44])[0]


def test_a_model_is_converted_once_and_again_when_it_changes(marian, monkeypatch):
    monkeypatch.setenv("MTLOOP_CACHE", "cache")
    first = mtloop.load_system("ctranslate2:model=marian")
    with monkeypatch.context() as patch:
        patch.setattr(TransformersConverter, "convert", None)
        assert mtloop.load_system("ctranslate2:model=marian").provenance == first.provenance
    weights = load_file(marian / "model.safetensors")
    save_file({name: tensor * 2 for name, tensor in weights.items()}, marian / "model.safetensors")
    assert mtloop.load_system("ctranslate2:model=marian").provenance != first.provenance
    assert len(list(Path("cache/ctranslate2").iterdir())) == 2


def test_a_folder_that_the_user_converted(marian, folder_of):
    expected = texts("transformers:model=marian,beam=1")
    TransformersConverter("marian").convert("converted")
    assert "tokenizer=" in refusal("ctranslate2:model=converted")
    assert "does not fit" in refusal(f"ctranslate2:model=converted,tokenizer={folder_of('nllb')}")
    assert "no config.json of transformers" in refusal("transformers:model=converted")
    assert texts("ctranslate2:model=converted,tokenizer=marian,beam=1") == expected
    transformers.AutoTokenizer.from_pretrained("marian").save_pretrained("converted")
    settings = json.loads(Path("converted/config.json").read_text()) | {"add_source_eos": True}
    Path("converted/config.json").write_text(json.dumps(settings))  # as Marian's own converter writes it
    assert texts("ctranslate2:model=converted,beam=1") == expected


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@each_kind
def test_pickled_weights_load_unless_they_carry_code(kind, marian):
    expected, weights = texts(f"{kind}:model=marian"), load_file(marian / "model.safetensors")
    (marian / "model.safetensors").unlink()
    torch.save(weights, marian / "pytorch_model.bin")
    assert texts(f"{kind}:model=marian") == expected
    torch.save(weights | {"extra": MakesAFolder()}, marian / "pytorch_model.bin")
    assert "Cannot load the weights of marian" in refusal(f"{kind}:model=marian")
    assert not Path("ran").exists()


@each_kind
def test_a_models_own_code_is_not_run(kind, marian):
    (marian / "own.py").write_text("import os; os.mkdir('ran')")
    (marian / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    assert "without code of the model's own" in refusal(f"{kind}:model=marian")
    assert not Path("ran").exists()


@each_kind
def test_a_damaged_model_is_refused_in_one_sentence(kind, marian, command):
    weights = load_file(marian / "model.safetensors")
    save_file({name: one for name, one in weights.items() if "fc1" not in name}, marian / "model.safetensors")
    assert "lacks the weights" in command(f"translate --system {kind}:model=marian").refusal
    (marian / "model.safetensors").write_text("nothing")
    assert "Cannot load the weights" in command(f"translate --system {kind}:model=marian").refusal
    assert "is no folder" in command(f"translate --system {kind}:model=./absent").refusal
