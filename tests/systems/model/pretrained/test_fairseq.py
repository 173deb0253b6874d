"""Reading fairseq's files, which needs no fairseq."""

import io
import os
import re
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from types import ModuleType

import numpy
import pytest
import torch
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe
from support import foreign

import mtloop
from mtloop.systems.model.inputs import MaskedText
from mtloop.systems.model.loader import read_pretrained


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return foreign.fairseq_with_codes(tmp_path_factory.mktemp("fairseq") / "model")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def state_of(folder):
    with torch.serialization.safe_globals([Namespace]):
        return torch.load(folder / "model.pt")


def weights_of(folder):
    return read_pretrained(str(folder), "en-de").network.state_dict()


def refusal(name, kind="lcd", pair="en-de"):
    with pytest.raises(mtloop.InputError) as raised:
        mtloop.load_system(f"{kind}:model={name}", pair=pair)
    return str(raised.value)


class Code:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("kind", ["lcd", "fairseq"])
@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_that_names_code_is_refused_and_the_code_does_not_run(folder, kind, zipped):
    torch.save(state_of(folder) | {"extra_state": Code()}, folder / "model.pt", _use_new_zipfile_serialization=zipped)
    assert re.search(r"names code to run \(\w+\.mkdir\)", refusal(folder, kind))
    assert not Path("ran").exists()
    torch.load(folder / "model.pt", weights_only=False)
    assert Path("ran").exists(), "the file held no code"


def test_the_layout_of_2018_loads(original, folder, monkeypatch):
    """Joined projections, numbered norms, embed_out, pickled meters, and no zip file."""
    state, meters = state_of(folder), ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": "fairseq.meters"})
    new, old = state["model"], {"encoder.embed_positions._float_tensor": torch.zeros(1)}
    for name, tensor in new.items():
        if ".q_proj." in name:
            old[name.replace("q_proj.", "in_proj_")] = torch.cat([new[name.replace(".q_", f".{x}_")] for x in "qkv"])
        elif not re.search(r"\.[kv]_proj", name):
            if name.startswith("encoder"):
                name = name.replace("self_attn_layer_norm", "layer_norms.0").replace(
                    "final_layer_norm", "layer_norms.1"
                )
            old[name.replace("output_projection.weight", "embed_out")] = tensor
    meter = meters.AverageMeter()
    meter.sum = numpy.float64(1)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fairseq", ModuleType("fairseq"))
        patch.setitem(sys.modules, "fairseq.meters", meters)
        state |= {"model": old, "extra_state": {"train_meters": {"loss": meter}}}
        torch.save(state, folder / "model.pt", _use_new_zipfile_serialization=False)
    torch.testing.assert_close(weights_of(folder), weights_of(original), atol=0, rtol=0)


def test_settings_nested_by_hydra_are_read(folder):
    stack = {"attention_heads": 4, "normalize_before": False}
    task = {"_name": "translation", "source_lang": "en", "target_lang": "de"}
    settings = {"task": task, "model": {"_name": "transformer", "encoder": stack, "decoder": stack}}
    torch.save(state_of(folder) | {"args": None, "cfg": settings}, folder / "model.pt")
    assert read_pretrained(str(folder / "model.pt"), "en-de").network.shape.heads == 4


@pytest.mark.parametrize(
    "setting",
    [
        {"arch": "lstm"},
        {"arch": "transformer_of_my_own"},
        {"task": "translation_multi_simple_epoch"},
        {"activation_fn": "tanh"},
        {"decoder_learned_pos": True},
        {"no_token_positional_embeddings": True},
        {"cross_self_attention": True},
        {"decoder_attention_heads": 4},
        {"encoder_normalize_before": True},
    ],
    ids=str,
)
def test_what_our_network_lacks_is_refused_by_name(folder, setting):
    state = state_of(folder)
    vars(state["args"]).update(setting)
    torch.save(state, folder / "model.pt")
    assert next(iter(setting)) in refusal(folder)


@pytest.mark.parametrize("kind", ["lcd", "fairseq"])
@pytest.mark.parametrize("pair", ["de-en", "en-fr"])
def test_a_checkpoint_for_another_pair_is_refused(original, kind, pair):
    assert f"does not translate {pair}, only en-de" in refusal(original, kind, pair)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.pt", b"PK\x03\x04", "damaged or not a checkpoint"),
        ("dict.de.txt", None, "Cannot read .*dict.de.txt"),
        ("dict.de.txt", b"Haus 1\n", "dict.de.txt makes 5 tokens"),
        ("dict.de.txt", b"Haus 1\nSee\n", "Line 2 of"),
        ("bpecodes", None, "need byte-pair codes"),
        ("bpecodes", b"", "not a subword model"),
        ("bpecodes", b"#version: 0.2\nx y\n", "makes 0 of"),
        ("other.codes", b"x y\n", "more than once"),
    ],
)
def test_a_wrong_file_is_named(folder, file, content, message):
    (folder / file).unlink(missing_ok=True)
    if content is not None:
        (folder / file).write_bytes(content)
    assert re.search(message, refusal(folder))


def test_a_missing_environment_is_named_with_its_command(original):
    assert "run `mtloop fairseq install nowhere`" in refusal(f"{original},environment=nowhere", "fairseq")


def test_no_environment_is_built_among_other_files(folder):
    from mtloop.systems.adapters.fairseq.environment import FairseqEnvironment

    with pytest.raises(mtloop.InputError, match="holds other files"):
        FairseqEnvironment(folder).build()


@pytest.mark.parametrize("draft", [*foreign.GERMAN, "Das „Öl“ & <b>Haus</b>, 😀.", "Das\x01 Haus &amp; See"])
def test_a_draft_survives_moses(original, draft):
    vocabulary = read_pretrained(str(original), "en-de").vocabulary
    masked = MaskedText.of(draft, vocabulary)
    assert masked.restore(masked.tokens, vocabulary) == draft


def with_codes_for_each_language(folder):
    """As WMT19's en-ru and ru-en: a dictionary and codes for each language, of which the archive has the source's."""
    folder.mkdir()
    codes, sizes = {}, []
    for language, text in (("en", " ".join(foreign.ENGLISH)), ("ru", "дом у озера")):
        words, learned = " ".join(re.findall(r"\w+", text) * 2), io.StringIO()
        learn_bpe([words], learned, 100 if language == "en" else 1)
        symbols = set(BPE(io.StringIO(learned.getvalue())).process_line(words).split())
        (folder / f"dict.{language}.txt").write_text("".join(f"{one} 1\n" for one in sorted(symbols)), "utf-8")
        codes[language] = learned.getvalue().encode()
        sizes.append(4 + len(symbols))
    options = Namespace(
        arch="transformer", source_lang="en", target_lang="ru", encoder_attention_heads=2, decoder_attention_heads=2
    )
    torch.save({"args": options, "model": foreign.fairseq_weights(*sizes)}, folder / "model.pt")
    return codes


@pytest.mark.parametrize("kind", ["lcd", "fairseq"])
@pytest.mark.parametrize(("held", "lacking"), [("en", "ru"), ("ru", "en")])
def test_the_language_that_lacks_codes_is_named_however_few_its_pieces(tmp_path, kind, held, lacking):
    codes = with_codes_for_each_language(folder := tmp_path / "wmt19")
    (folder / "bpecodes").write_bytes(codes[held])
    assert re.search(rf"in dict\.{lacking}\.txt: .* as {lacking}\.codes", refusal(folder, kind, "en-ru"))


@pytest.mark.parametrize(
    "files",
    [
        {"bpecodes": "en", "ru.codes": "ru"},
        {"bpecodes": "ru", "en.codes": "en"},
        {"bpecodes": "en", "en24k.fastbpe.code": "en", "ru24k.fastbpe.code": "ru"},
    ],
    ids=str,
)
def test_each_language_is_cut_by_its_own_codes(tmp_path, files):
    codes = with_codes_for_each_language(folder := tmp_path / "wmt19")
    for name, language in files.items():
        (folder / name).write_bytes(codes[language])
    sides = read_pretrained(str(folder), "en-ru").vocabulary.dictionaries
    assert (sides.source.subwords, sides.target.subwords) == (codes["en"], codes["ru"])
