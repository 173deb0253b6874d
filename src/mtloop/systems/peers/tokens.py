"""Text to tokens and back, with a tokenizer from transformers."""

import re
from collections.abc import Sequence
from typing import Any

from mtloop.harness.core.words import continues_run
from mtloop.systems.peers.direction import Direction, language_codes

_USUAL_MOST_TOKENS = 512
_MEANS_NO_LIMIT = 10**6


class Tokens:
    def __init__(self, tokenizer: Any, config: Any, direction: Direction) -> None:
        self.tokenizer, self._prompt = tokenizer, direction.prompt or ""
        self.end: int = tokenizer.eos_token_id
        codes = language_codes(tokenizer)
        # What the model must write first: the target's code, or what its settings force.
        first = codes.get(direction.target_code or "", getattr(config, "forced_bos_token_id", None))
        self.lead: list[int] = [] if first is None else [first]
        if codes:
            tokenizer.src_lang, tokenizer.tgt_lang = direction.source_code, direction.target_code
        self.lead_is_start = type(tokenizer).__name__ == "MBartTokenizer"  # mBART-25 has no start token before it
        marks = tokenizer.convert_tokens_to_ids(getattr(tokenizer, "supported_language_codes", []))
        special = [token for token, added in tokenizer.added_tokens_decoder.items() if added.special]
        self.control: set[int] = {*tokenizer.all_special_ids, *special, *codes.values(), *marks}
        names = [*self.names(sorted(self.control)), ">>"]  # Marian takes whatever follows >> for a language
        self._control_text = re.compile("|".join(re.escape(name) for name in names))
        self.positions: int | None = getattr(config, "max_position_embeddings", None)
        limits = (self.positions, getattr(config, "n_positions", None), tokenizer.model_max_length)
        self.most: int = min((one for one in limits if one and one < _MEANS_NO_LIMIT), default=_USUAL_MOST_TOKENS)
        # Decoders drop the space before a text's first word, so tokens are read after a word of no importance.
        self._anchor = self.of_kept("a")
        self._anchor_length = len(self._decode(self._anchor))

    def of_source(self, text: str) -> list[int]:
        """All that the encoder reads."""
        return list(self.tokenizer(self._prompt + self._defused(text), verbose=False)["input_ids"])

    def count(self, source: str) -> int:
        return len(self.tokenizer(self._defused(source), add_special_tokens=False, verbose=False)["input_ids"])

    def of_kept(self, text: str) -> list[int]:
        found = self.tokenizer(text_target=self._defused(text), add_special_tokens=False, verbose=False)["input_ids"]
        return [self.tokenizer.unk_token_id if token in self.control else token for token in found]

    def text(self, tokens: Sequence[int]) -> str:
        """With the space before the first token if it has one."""
        written = [token for token in tokens if token not in self.control]
        return self._decode([*self._anchor, *written])[self._anchor_length :]

    def names(self, tokens: Sequence[int]) -> list[str]:
        return list(self.tokenizer.convert_ids_to_tokens(list(tokens)))

    def continuing_words(self) -> set[int]:
        """The tokens that would become part of the word before them."""
        anchor, join = self.names(self._anchor), self.tokenizer.convert_tokens_to_string
        return {
            token
            for token, name in enumerate(self.names(range(len(self.tokenizer))))
            if name and token not in self.control and continues_run(join([*anchor, name])[self._anchor_length :])
        }

    def _decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _defused(self, text: str) -> str:
        """A space inside `</s>` keeps it from being read as a control token."""
        return self._control_text.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)
