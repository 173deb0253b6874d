"""The kind `fairseq`. Text goes to fairseq and comes back as the symbols of its dictionaries."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Response, template_for
from mtloop.harness.core.spacing import closes
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.tokenization import respace
from mtloop.systems.adapters.command import ProgramSystem
from mtloop.systems.adapters.external import Seconds
from mtloop.systems.adapters.fairseq.environment import INSIDE, FairseqEnvironment, require_platform
from mtloop.systems.builtin.neural import Beam, LengthPenalty
from mtloop.systems.model.backend import choose_device, describe_device
from mtloop.systems.model.dictionary import DictionaryVocabulary
from mtloop.systems.model.files import file_hash
from mtloop.systems.model.pretrained.fairseq import find_checkpoint, read_checkpoint, read_dictionaries
from mtloop.systems.model.vocabulary import NEVER_IN_A_VOCABULARY
from mtloop.systems.search.kept_text import with_neighbours_joined

_UNSAFE_LOADING = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"  # users of fairseq often have it set

_UNKNOWN = "<unk>"


class Fairseq(ProgramSystem):
    """Real fairseq: plain, after a prefix, or with ordered constraints."""

    needs_raw_text = True

    def __init__(
        self,
        pair: Pair,
        model: str,
        device: str = "auto",
        uses: Literal["source", "prefix", "template"] = "template",
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        environment: Path | None = None,
        timeout: Seconds = 60,
    ) -> None:
        require_platform()
        if (path := find_checkpoint(model)) is None:
            raise InputError(f"{model} is no fairseq checkpoint: give a .pt file, or a folder that holds one.")
        checkpoint = read_checkpoint(path)  # so one that names code never reaches fairseq
        if (offered := checkpoint.pair(pair)) != str(pair):
            raise InputError(f"Model {model} does not translate {pair}, only {offered}: change --pair or model=.")
        self._vocabulary, chosen = read_dictionaries(checkpoint, pair), choose_device(device)
        search = {"beam": beam, "length_penalty": length_penalty}
        self.provenance: dict[str, Any] = search | {
            "models": [{"model": str(path), "sha256": file_hash(path)}],
            "fairseq": FairseqEnvironment.release,
            "device": describe_device(chosen),
        }
        files = {"checkpoint": str(path), "languages": checkpoint.languages(pair)}
        settings = json.dumps(search | files | {"uses": uses, "device": str(chosen)})
        arguments = [*FairseqEnvironment(environment).python(), str(INSIDE / "translator.py"), settings]
        super().__init__(arguments, pair, uses=uses, timeout=timeout, environment={_UNSAFE_LOADING: "0"})

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._translate(request) for request in requests]

    def _translate(self, request: Request) -> Response:
        template = with_neighbours_joined(template_for(self.uses, request.template))
        if len(template.parts) == 1 and template.kept and not template.kept[0].open:
            return Response(template.kept[0].text)
        kept = _KeptSymbols(self._vocabulary, template.kept)
        source = _source_symbols(self._vocabulary, request.source)
        [response] = super().respond([Request(source=source, pair=request.pair, template=Template(kept.parts))])
        return response if response.error else replace(response, text=kept.text(response.text))


def _source_symbols(vocabulary: DictionaryVocabulary, source: str) -> str:
    symbols, offset = vocabulary.dictionaries.source.symbols, vocabulary.source_offset
    tokens = vocabulary.encode_source(source)
    return " ".join(_UNKNOWN if token == vocabulary.unknown else symbols[token - offset] for token in tokens)


class _KeptSymbols:
    """Kept text that the dictionary lacks goes to fairseq as <unk>, and is put back where fairseq wrote it."""

    def __init__(self, vocabulary: DictionaryVocabulary, parts: Sequence[Kept]) -> None:
        self._vocabulary, self._parts = vocabulary, parts
        self._masked = [self._mask(part.text) for part in parts]
        symbols = vocabulary.dictionaries.target.symbols
        self.parts = [" ".join(symbols[token] or _UNKNOWN for token in tokens) for tokens, _ in self._masked]

    def text(self, written: str) -> str:
        """Nothing is moved or added, so where fairseq breaks a template, the text does."""
        unknown = self._vocabulary.unknown
        symbols = [symbol for symbol in written.split(" ") if symbol and not symbol.startswith("madeupword")]
        tokens, hidden, done = self._vocabulary.target_tokens(symbols), [], 0
        for kept, behind in self._masked:
            start = next((at for at in range(done, len(tokens)) if tokens[at : at + len(kept)] == kept), None)
            if start is not None and kept.count(unknown) == len(behind):
                hidden += [*[_UNKNOWN] * tokens[done:start].count(unknown), *behind]
                done = start + len(kept)
        hidden += [_UNKNOWN] * tokens[done:].count(unknown)
        original = f" {NEVER_IN_A_VOCABULARY} ".join(part.text for part in self._parts)
        text = self._vocabulary.unmask(tokens, hidden, original)
        return respace(" ".join(filter(None, text.split(" "))), like=original)

    def _mask(self, text: str) -> tuple[list[int], list[str]]:
        tokens, hidden = self._vocabulary.mask(text)
        return (self._vocabulary.encode(text, glued=True), []) if closes(text) and not hidden else (tokens, hidden)
