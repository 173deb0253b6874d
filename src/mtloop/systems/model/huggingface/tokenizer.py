"""Text to tokens and back with a tokenizer from transformers, and how a model is told its two languages."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, english_name, standard_code, usable_tags
from mtloop.harness.core.words import continues_run

_USUAL_MOST_TOKENS = 512
_MEANS_NO_LIMIT = 10**6

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Direction:
    """How a model is told which languages to translate between. In doubt, the user is asked."""

    prompt: str | None = None  # stands before the source
    source_code: str | None = None
    target_code: str | None = None


class TokenCodec:
    def __init__(self, tokenizer: Any, config: Any, direction: Direction) -> None:
        self.tokenizer, self._prompt = tokenizer, direction.prompt or ""
        self.end: int = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self.size = len(tokenizer)  # of the target's vocabulary
        codes = _language_codes(tokenizer)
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

    def opening(self, config: Any, name: str) -> list[int]:
        """What the decoder reads before any text."""
        if self.lead_is_start:
            return self.lead
        for start in (config.decoder_start_token_id, getattr(config, "bos_token_id", None)):
            if start is not None:
                return [start, *self.lead]
        raise InputError(f"Model {name} does not say how its output starts: set decoder_start_token_id in its config.")

    def of_source(self, text: str) -> list[int]:
        """All that the encoder reads."""
        return list(self.tokenizer(self._prompt + self._defused(text), verbose=False)["input_ids"])

    def count(self, source: str) -> int:
        return len(self.tokenizer(self._defused(source), add_special_tokens=False, verbose=False)["input_ids"])

    def of_kept(self, text: str, half_typed: bool = False) -> list[int]:
        found = self.tokenizer(text_target=self._defused(text), add_special_tokens=False, verbose=False)["input_ids"]
        return [self.tokenizer.unk_token_id if token in self.control else token for token in found]

    def text(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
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
            for token, name in enumerate(self.names(range(self.size)))
            if name and token not in self.control and continues_run(join([*anchor, name])[self._anchor_length :])
        }

    @cached_property
    def _anchor(self) -> list[int]:
        """Decoders drop the space before a text's first word, so tokens are read after a word of no importance."""
        return self.of_kept("a")

    @cached_property
    def _anchor_length(self) -> int:
        return len(self._decode(self._anchor))

    def _decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _defused(self, text: str) -> str:
        """A space inside `</s>` keeps it from being read as a control token."""
        return self._control_text.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)


def settle(given: Direction, pair: Pair, name: str, tokenizer: Any, config: Any) -> Direction:
    """What the options leave open comes from the pair."""
    if codes := _language_codes(tokenizer):
        source = _choose(codes, pair.source_tag, given.source_code, "source_code", name)
        target = _choose(codes, pair.target_tag, given.target_code, "target_code", name)
        if given.target_code is None:
            _check_tuned_target(codes, target, config, name)
        return Direction(given.prompt or "", source, target)
    if hasattr(tokenizer, "supported_language_codes"):
        return _for_marian(given, pair, name, tokenizer)
    if given.source_code or given.target_code:
        raise InputError(f"Model {name} takes no language codes: leave them out, and use prompt= if it needs one.")
    if given.prompt is not None:
        return given
    if (task := (getattr(config, "task_specific_params", None) or {}).get(_task_name(pair))) is not None:
        return Direction(task.get("prefix", ""))
    if config is not None and config.model_type == "fsmt":
        _check_declared(config.langs[0], pair.source, "source", name)
        _check_declared(config.langs[1], pair.target, "target", name)
        return Direction("")
    example = f"translate {english_name(pair.source) or pair.source} to {english_name(pair.target) or pair.target}: "
    raise InputError(
        f"Model {name} does not say that it translates {pair}: "
        f'check --pair, or give its prompt, such as prompt="{example}", or prompt="" if it needs none.'
    )


def _language_codes(tokenizer: Any) -> dict[str, int]:
    """The token of each language of M2M100, mBART or NLLB."""
    codes: dict[str, int] = getattr(tokenizer, "lang_code_to_id", None) or {
        code: token for code, token in tokenizer.get_added_vocab().items() if re.fullmatch(r"[a-z]{3}_[A-Z]\w{3}", code)
    }
    return {code: token for code, token in codes.items() if token != tokenizer.unk_token_id}


def _task_name(pair: Pair) -> str:
    return f"translation_{pair.source}_to_{pair.target}"


def _choose(codes: Collection[str], language: str, given: str | None, option: str, name: str) -> str:
    fitting = sorted(usable_tags(codes, language))
    if given in codes or (given is None and len(fitting) == 1):
        return given or fitting[0]
    offered = ", ".join(fitting) or f"{', '.join(sorted(codes)[:3])}, …"
    fault = "several codes for" if fitting and not given else "no language code"
    raise InputError(f"Model {name} has {fault} {given or language}: set {option}= to one of its codes ({offered}).")


def _check_tuned_target(codes: dict[str, int], target: str, config: Any, name: str) -> None:
    """A multilingual model that was tuned for one target keeps the codes of all."""
    forced = [getattr(config, key, None) for key in ("forced_bos_token_id", "decoder_start_token_id")]
    if own := next((code for code, token in codes.items() if token in forced and code != target), None):
        raise InputError(f"Model {name} is set up to write {own}: check --pair, or insist with target_code={target}.")


def _for_marian(given: Direction, pair: Pair, name: str, tokenizer: Any) -> Direction:
    """Its tokenizer names a language, a family or nothing for each side. With several targets, a code comes first."""
    codes = [code.strip("<>") for code in tokenizer.supported_language_codes]
    _check_declared(tokenizer.source_lang, given.source_code or pair.source, "source", name)
    if not codes:
        _check_declared(tokenizer.target_lang, given.target_code or pair.target, "target", name)
        return Direction(given.prompt or "")
    code = _choose(codes, pair.target_tag, given.target_code and given.target_code.strip("<>"), "target_code", name)
    return Direction(f">>{code}<< {given.prompt or ''}")


def _check_declared(declared: str | None, wanted: str, side: str, name: str) -> None:
    languages = set(map(standard_code, re.split("[+_-]", declared or "")))
    if wanted == declared or standard_code(wanted) in languages:
        return
    if declared and all(len(code) == 2 for code in languages):
        raise InputError(f"The {side} language of model {name} is {declared}, not {wanted}: check --pair.")
    log.warning("Model %s names its %s language as %s: make sure that it covers %s.", name, side, declared, wanted)
