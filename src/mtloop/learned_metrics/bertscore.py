"""BERTScore (Zhang et al. 2020, section 3): F1, with no idf weights and no rescaling, as bert-score's default."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from pydantic import PositiveInt

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.store.score_cache import Texts
from mtloop.learned_metrics.metric import LearnedMetric
from mtloop.systems.model.backend import choose_device
from mtloop.systems.model.huggingface.snapshot import Snapshot

DEFAULT_MODEL = "google-bert/bert-base-multilingual-cased"
# The layers that bert-score takes, for common models where that is not three quarters of the way up.
_TUNED_LAYERS = {
    "bert-base-chinese": 8,
    "deberta-xlarge-mnli": 40,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "mt5-base": 11,
    "mt5-large": 19,
    "mt5-small": 8,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "t5-base": 11,
    "t5-large": 23,
    "t5-small": 6,
    "xlm-roberta-large": 17,
}
_NEED_A_LEADING_SPACE = ("RobertaTokenizer", "GPT2Tokenizer")  # or their first word is spelled as part of a word
_USUAL_LENGTH = 512  # in tokens, for a model that states none
_BATCH_TOKENS = 2048
_KEPT_NUMBERS = 100_000_000  # of references' vectors, which every system needs again: 400 MB


class _Embedded(NamedTuple):
    vectors: torch.Tensor  # [tokens, width], of length 1
    counted: torch.Tensor  # [tokens]; the marks round a text can be matched, and do not count themselves


class BertScore(LearnedMetric):
    name = "bertscore"
    unit = "mean F1"
    needs_sources, needs_references = False, True

    def __init__(self, model: str = DEFAULT_MODEL, layer: PositiveInt | None = None, revision: str | None = None):
        require("transformers", "transformers")
        snapshot = replace(Snapshot.find(model, revision), kind="an encoder")
        if (config := snapshot.config()) is None:
            raise InputError(f"Model {model} has no config.json of transformers: give an encoder, as {DEFAULT_MODEL}.")
        depth = config.num_hidden_layers
        layer = layer or min(_TUNED_LAYERS.get(model.rpartition("/")[2], max(3 * depth // 4, 1)), depth)
        if layer > depth:
            raise InputError(f"Model {model} has {depth} layers: give layer=1 to layer={depth}.")
        config.num_hidden_layers = layer  # so those above it are never loaded
        self._tokenizer, self._device = snapshot.tokenizer(), choose_device("auto")
        self._network = _encoder(snapshot, config).to(self._device).eval()
        stated, positions = self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", None)
        self._longest = stated if stated < 1e6 else positions - 2 if positions else _USUAL_LENGTH
        self._references: dict[str, _Embedded] = {}
        self._room = _KEPT_NUMBERS
        self.score_signature = f"BERTScore|model:{model}|weights:{snapshot.version[:12]}|layer:{layer}|idf:no|version:1"

    def compute(self, batch: Sequence[Texts]) -> list[float]:
        references = {reference for _, _, reference in batch}
        new = dict(self._embedded((references | {hypothesis for _, hypothesis, _ in batch}) - self._references.keys()))
        known = self._references | new
        for reference in references & new.keys():
            if (size := new[reference].vectors.numel()) <= self._room:
                self._references[reference], self._room = new[reference], self._room - size
        return [_f1(known[hypothesis], known[reference]) for _, hypothesis, reference in batch]

    def too_long(self, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if len(self._tokens(text, self._longest + 1)) > self._longest]

    def _tokens(self, text: str, most: int) -> list[int]:
        space = " " if text.strip() and type(self._tokenizer).__name__ in _NEED_A_LEADING_SPACE else ""
        return list(self._tokenizer.encode(space + text.strip(), max_length=most, truncation=True))

    def _embedded(self, texts: set[str]) -> Iterator[tuple[str, _Embedded]]:
        tokens = {text: self._tokens(text, self._longest) for text in texts}
        marks, bare = (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id), len(self._tokens("", self._longest))
        waiting = sorted(tokens, key=lambda text: (-len(tokens[text]), text))
        while waiting and len(tokens[waiting[0]]) > bare:
            size = max(_BATCH_TOKENS // len(tokens[waiting[0]]), 1)
            batch = [text for text in waiting[:size] if len(tokens[text]) > bare]
            waiting = waiting[len(batch) :]
            for text, vectors in zip(batch, self._vectors([tokens[text] for text in batch]), strict=True):
                yield text, _Embedded(vectors, torch.tensor([token not in marks for token in tokens[text]]))
        for text in waiting:
            yield text, _Embedded(torch.zeros(0, 0), torch.zeros(0, dtype=torch.bool))

    @torch.inference_mode()
    def _vectors(self, rows: Sequence[list[int]]) -> list[torch.Tensor]:
        lengths, pad = [len(row) for row in rows], self._tokenizer.pad_token_id or 0
        tokens = torch.tensor([row + [pad] * (max(lengths) - len(row)) for row in rows], device=self._device)
        real = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(self._device)
        states = self._network(input_ids=tokens, attention_mask=real.long())[0]
        vectors = torch.nn.functional.normalize(states, dim=-1).cpu()
        return [row[:length].clone() for row, length in zip(vectors, lengths, strict=True)]


def _f1(hypothesis: _Embedded, reference: _Embedded) -> float:
    if not (hypothesis.counted.any() and reference.counted.any()):
        return 0.0
    cosines = hypothesis.vectors @ reference.vectors.T
    precision, recall = cosines.amax(1)[hypothesis.counted].mean(), cosines.amax(0)[reference.counted].mean()
    return float((2 * precision * recall / (precision + recall)).nan_to_num(0))


def _encoder(snapshot: Snapshot, config: Any) -> Any:
    from transformers import AutoModel

    network = snapshot.network(auto_class=AutoModel, unused=("pooler.", "decoder."), config=config)
    return network.get_encoder() if hasattr(network, "decoder") else network
