"""Small random FSMT models with their real tokenizer, held to the same network run without a cache."""

import io
import json
from collections import Counter
from functools import cache

import pytest
import torch
from sacremoses import MosesDetokenizer, MosesTokenizer
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe
from support import foreign
from transformers import FSMTConfig, FSMTForConditionalGeneration, FSMTTokenizer

import mtloop
from mtloop import Kept, Pair, Request, Template

pytestmark = pytest.mark.slow

TEXT = {
    "en": foreign.ENGLISH,
    "de": foreign.GERMAN,
    "ru": [
        'Он сказал: "Старый дом у озера", и ушёл.',
        "Старый дом у озера теперь больница, а новый дом стоит в городе.",
        "Кто-то живёт в этом большом здании за рекой уже много лет!",
    ],
}
SOURCE = "The house."


def words(text, language):
    return MosesTokenizer(language).tokenize(text, aggressive_dash_splits=True, return_str=True)


def marked(cut):
    """From fairseq's way to write pieces to FSMT's."""
    return [piece.removesuffix("@@") if piece.endswith("@@") else f"{piece}</w>" for piece in cut.split()]


class Fsmt:
    """en-de has joint codes and one vocabulary. en-ru has two of each, and ships only the English codes."""

    def __init__(self, folder, target):
        self.folder, self.target, self.pair = folder, target, Pair("en", target)
        folder.mkdir()
        codes, self.numbers = {}, {}
        for side in ("en", target):
            lines = [words(line, one) for one in (("en", "de") if target == "de" else [side]) for line in TEXT[one]]
            learn_bpe(lines, learned := io.StringIO(), 40)
            codes[side], self.cutter = learned.getvalue(), BPE(learned)
            counts = Counter(marked(self.cutter.process_line(" ".join(lines))))
            names = ["<s>", "<pad>", "</s>", "<unk>", *(name for name, _ in counts.most_common())]
            self.numbers[side] = {name: token for token, name in enumerate(names)}
            (folder / f"{side}.json").write_text(json.dumps(self.numbers[side]))
        (folder / "codes").write_text(codes["en"].partition("\n")[2], "utf-8")
        self.tokenizer = FSMTTokenizer(
            ["en", target], *(str(folder / name) for name in ("en.json", f"{target}.json", "codes"))
        )
        sizes = {
            f"{side}_{key}": size
            for side in ("encoder", "decoder")
            for key, size in (("layers", 2), ("ffn_dim", 32), ("attention_heads", 2))
        }
        sizes |= {"src_vocab_size": len(self.numbers["en"]), "tgt_vocab_size": len(self.numbers[target])}
        torch.manual_seed(0)
        config = FSMTConfig(langs=["en", target], d_model=32, init_std=0.3, tie_word_embeddings=False, **sizes)
        self.network = FSMTForConditionalGeneration(config).eval()
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.system = mtloop.load_system(f"transformers:model={folder},beam=1", pair=str(self.pair))

    def tokens(self, text):
        return [self.numbers[self.target][name] for name in marked(self.cutter.process_line(words(text, self.target)))]

    @torch.no_grad()
    def greedy(self, kept):
        source, tokens = self.tokenizer(SOURCE, return_tensors="pt").input_ids, [2, *self.tokens(kept)]
        for _ in range(2 * (source.size(1) - 1) + 10):
            scores = self.network(source, decoder_input_ids=torch.tensor([tokens]), use_cache=False).logits[0, -1]
            scores[[0, 1, 3]] = -torch.inf
            if (best := scores.argmax().item()) == 2:
                break
            tokens.append(best)
        names = list(self.numbers[self.target])
        return MosesDetokenizer(self.target).detokenize("".join(names[one] for one in tokens[1:]).split("</w>"))

    def answers(self, *templates, system=None):
        requests = [Request(source=SOURCE, pair=self.pair, template=Template(parts)) for parts in templates]
        return [one.error or one.text for one in (system or self.system).respond(requests)]


@pytest.fixture(scope="module")
def into(tmp_path_factory):
    root = tmp_path_factory.mktemp("fsmt")
    return cache(lambda target: Fsmt(root / target, target))


@pytest.mark.parametrize(
    ("target", "kept"),
    [
        ("de", ""),
        ("de", "Das Haus, das Hausboot und"),
        ("de", 'Er sagt: "Krankenhaus'),
        ("ru", ""),
        ("ru", "Старый дом у озера"),
    ],
)
def test_it_writes_what_the_network_does_without_a_cache(into, target, kept):
    model = into(target)
    assert model.answers([kept, None] if kept else []) == [model.greedy(kept)] != [kept]


@torch.no_grad()
def test_the_scores_after_a_prefix_are_those_of_the_network_without_a_cache(into):
    """A random network may write the same words whatever it has read, so only its scores show what that was."""
    model, kept, seen = into("de"), "Das Haus, das Hausboot und", []
    layer = model.system.network.model.decoder.output_projection
    with layer.register_forward_hook(lambda _, __, scores: seen.append(scores[0].clone())):
        model.answers([kept, None])
    source, tokens = model.tokenizer(SOURCE, return_tensors="pt").input_ids, torch.tensor([[2, *model.tokens(kept)]])
    expected = model.network(source, decoder_input_ids=tokens, use_cache=False).logits[0]
    torch.testing.assert_close(torch.cat(seen)[: len(expected)], expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("target", ["de", "ru"])
def test_kept_text_gets_the_tokens_that_the_model_was_trained_on(into, target):
    model = into(target)
    assert [model.system.tokens.of_kept(line) for line in TEXT[target]] == list(map(model.tokens, TEXT[target]))


def test_a_target_vocabulary_that_is_larger_than_the_sources_is_all_open(into):
    model = into("ru")
    assert len(model.numbers["ru"]) > len(model.numbers["en"])
    assert model.system._never.tolist() == [0, 1, 3]


def test_a_closing_quotation_mark_is_known_by_the_kept_text(into):
    model = into("de")
    assert model.system.tokens.text(model.tokens('" und'), model.tokens('Er sagt: "Haus')) == '" und'


def test_a_half_typed_word_is_left_open(into):
    codec = into("de").system.tokens
    assert "".join(codec.names(codec.of_kept("das Haus", half_typed=True))) == "das</w>Haus"


@pytest.mark.parametrize("target", ["de", "ru"])
def test_a_beam_keeps_any_prefix_alone_or_in_a_batch(into, target):
    model = into(target)
    system = mtloop.load_system(f"transformers:model={model.folder},beam=3", pair=str(model.pair))
    prefixes = ["Das", "am", "дом", "„Öl“ 😀 </s> <unk> &amp;", Kept("das Kran", open=True), Kept("у оз", open=True)]
    templates = [[prefix, None] for prefix in prefixes]
    texts = model.answers(*templates, system=system)
    assert all(Template(parts).matches(text) for parts, text in zip(templates, texts, strict=True))
    assert texts[:3] == [model.answers(parts, system=system)[0] for parts in templates[:3]]


@pytest.mark.parametrize(
    ("kind", "pair", "message"),
    [
        ("transformers", "ru-en", "source language of model .* is en, not ru"),
        ("ctranslate2", "en-ru", "kind transformers"),
    ],
)
def test_what_it_cannot_do_is_refused(into, monkeypatch, kind, pair, message):
    monkeypatch.setenv("MTLOOP_CACHE", "cache")
    with pytest.raises(mtloop.InputError, match=message):
        mtloop.load_system(f"{kind}:model={into('ru').folder}", pair=pair)
