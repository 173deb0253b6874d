"""The kind `fairseq`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Response, template_for
from mtloop.harness.core.template import Template
from mtloop.systems.external.command import Program
from mtloop.systems.external.contact import Seconds
from mtloop.systems.fairseq.checkpoint import find_checkpoint, read_checkpoint
from mtloop.systems.fairseq.dictionaries import read_vocabulary
from mtloop.systems.fairseq.environment import INSIDE, RELEASE, default_folder, is_built, program
from mtloop.systems.fairseq.symbols import KeptSymbols, source_symbols
from mtloop.systems.kinds.neural import Beam, LengthPenalty
from mtloop.systems.models.device import choose_device, describe_device
from mtloop.systems.models.hub import file_hash
from mtloop.systems.search.spellings import with_neighbours_joined

_UNSAFE_LOADING = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"  # users of fairseq often have it set


class Fairseq(Program):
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
        if (path := find_checkpoint(model)) is None:
            raise InputError(f"{model} is no fairseq checkpoint: give a .pt file, or a folder that holds one.")
        checkpoint = read_checkpoint(path)  # so one that names code never reaches fairseq
        if (offered := checkpoint.pair(pair)) != str(pair):
            raise InputError(f"Model {model} does not translate {pair}, only {offered}: change --pair or model=.")
        self._vocabulary, chosen = read_vocabulary(checkpoint, pair), choose_device(device)
        search = {"beam": beam, "length_penalty": length_penalty}
        self.provenance: dict[str, Any] = search | {
            "models": [{"model": str(path), "sha256": file_hash(path)}],
            "fairseq": RELEASE,
            "device": describe_device(chosen),
        }
        files = {"checkpoint": str(path), "languages": checkpoint.languages(pair)}
        settings = json.dumps(search | files | {"uses": uses, "device": str(chosen)})
        arguments = [str(_python(environment)), "-I", str(INSIDE / "serving.py"), settings]
        super().__init__(arguments, pair, uses=uses, timeout=timeout, environment={_UNSAFE_LOADING: "0"})

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._translate(request) for request in requests]

    def _translate(self, request: Request) -> Response:
        template = with_neighbours_joined(template_for(self.uses, request.template))
        if len(template.parts) == 1 and template.kept and not template.kept[0].open:
            return Response(template.kept[0].text)
        kept = KeptSymbols(self._vocabulary, template.kept)
        source = source_symbols(self._vocabulary, request.source)
        [response] = super().respond([Request(source=source, pair=request.pair, template=Template(kept.parts))])
        return response if response.error else replace(response, text=kept.text(response.text))


def _python(environment: Path | None) -> Path:
    folder = environment.expanduser().absolute() if environment else default_folder()
    if not is_built(folder):
        command = f"mtloop fairseq install {environment or ''}".strip()
        raise InputError(f"fairseq is not installed in {folder}: run `{command}`.")
    return program(folder, "python")
