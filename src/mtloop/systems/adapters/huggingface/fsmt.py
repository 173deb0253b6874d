"""The tokenizer of FSMT, which is transformers' port of fairseq's WMT19 models.

It encodes only the source language and decodes only the target language. Kept text needs the missing direction.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mtloop.harness.core.words import continues_run
from mtloop.systems.model.bpe import LEAST_COVERAGE, WORD_END, coverage, length_of
from mtloop.systems.model.huggingface.tokenizer import Direction, TokenCodec


class FsmtCodec(TokenCodec):
    """Moses tokens cut into pieces, of which a word's last ends in </w>."""

    def __init__(self, tokenizer: Any, config: Any, direction: Direction) -> None:
        self._numbers: dict[str, int] = {name: token for token, name in tokenizer.decoder.items()}
        super().__init__(tokenizer, config, direction)
        self.size = len(self._numbers)

    def of_kept(self, text: str, half_typed: bool = False) -> list[int]:
        tokenizer, language = self.tokenizer, self.tokenizer.tgt_lang
        normalized = tokenizer.moses_pipeline(text.lower() if tokenizer.do_lower_case else text, language)
        words = tokenizer.moses_tokenize(normalized, language)  # it escapes < and >, so no control token is left
        unfinished = self._fewest_pieces(words.pop(), "") if half_typed and words else []
        pieces = [*(piece for word in words for piece in self._pieces(word)), *unfinished]
        return [self._numbers.get(piece, tokenizer.unk_token_id) for piece in pieces]

    def text(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """Moses spaces a quotation mark by how many stand before it, so it is given the whole text."""
        kept = [f"x{WORD_END}" if token in self.control else self.tokenizer.decoder[token] for token in after]
        written = self.names([token for token in tokens if token not in self.control])
        join = self.tokenizer.convert_tokens_to_string
        whole: str = join([*kept, *written])
        return whole[length_of(join(kept), whole) :]

    def continuing_words(self) -> set[int]:
        """A finished word has its </w>, so only what Moses joins to it goes on: a hyphen, or the 's of English."""
        word = [next(token for name, token in self._numbers.items() if re.fullmatch(rf"[^\W\d]+{WORD_END}", name))]
        joining = (token for name, token in self._numbers.items() if name.startswith(("@-@", "&apos;")))
        return {token for token in joining if continues_run(self.text([token], word))}

    def _pieces(self, word: str) -> list[str]:
        return self.tokenizer.bpe(word).split(" ") if self._has_target_codes else self._fewest_pieces(word, WORD_END)

    @cached_property
    def _has_target_codes(self) -> bool:
        """en-de and de-en have joint codes. en-ru and ru-en come with those of the source language alone."""
        made = {"".join(pair).removesuffix(WORD_END) for pair in self.tokenizer.bpe_ranks}
        names = (name.removesuffix(WORD_END) for name, token in self._numbers.items() if token not in self.control)
        known, longer = coverage((name for name in names if not name.startswith("madeupword")), made)
        return known >= LEAST_COVERAGE * longer

    def _fewest_pieces(self, word: str, mark: str) -> list[str]:
        """Of equally short spellings the commonest: a dictionary lists its pieces by frequency."""

        def cost(pieces: list[str]) -> tuple[int, int, int]:
            known = [self._numbers[piece] for piece in pieces if piece in self._numbers]
            return len(pieces) - len(known), len(pieces), sum(known)

        best: list[list[str]] = [[]]  # for each beginning of the word
        for end in range(1, len(word) + 1):
            last = {
                start: word[start:end] + mark * (end == len(word)) for start in range(max(0, end - self._longest), end)
            }
            usable = [start for start, piece in last.items() if piece in self._numbers or start == end - 1]
            best.append(min(([*best[start], last[start]] for start in usable), key=cost))
        return best[-1]

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._numbers))
