"""What `infill`'s options name: which model, whether it has an adapter, and which confidence goes with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.config import ModelFile
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.folder import MANIFEST, read_manifest
from mtloop.systems.model.huggingface.tokenizer import Direction
from mtloop.systems.model.loader import SHIPPED
from mtloop.systems.model.model import Confidence

CONFIDENCE = "confidence.json"
GENERAL = SHIPPED / "general-confidence" / CONFIDENCE


class ConfidenceFile(ModelFile):
    """A confidence with no weights beside it, and the model that it was fitted for. The general one names none."""

    made_by = "mtloop train infill --method confidence"

    format: Literal["mtloop-confidence"] = "mtloop-confidence"
    version: Literal[1] = 1
    pair: str | None = None
    model: str | None = None
    adapter: bool = False
    prompt: str | None = None
    source_code: str | None = None
    target_code: str | None = None
    chat: bool = True
    confidence: Confidence
    training: dict[str, Any] = Field(default_factory=dict)  # for people to read


@dataclass(frozen=True)
class Choice:
    names: Sequence[str]
    adapter: bool | None  # None until it is settled
    direction: Direction
    chat: bool
    confidence: Confidence | None = None  # in place of the adapter's own, or of the general one
    is_default: bool = False  # the shipped adapter, which nobody asked for by name

    @property
    def is_told_how(self) -> bool:
        return self.direction != Direction() or not self.chat


def settled(given: Choice, pair: Pair) -> Choice:
    """Unless it is told otherwise, `infill` takes an adapter where there is one for the model and the pair."""
    if any((Path(name).expanduser() / CONFIDENCE).is_file() for name in given.names):
        given = _as_fitted(given, pair)
    own = next((name for name in given.names if _is_trained_for_infill(name)), None)
    if own and given.adapter is False:
        raise InputError(f"Model {own} is trained to fill blanks: leave out adapter=false, or name a plain model.")
    if given.is_told_how and (own or given.adapter):
        raise InputError("A model that is trained to fill blanks takes no prompt, chat or codes: leave them out.")
    if given.adapter is not None:
        return given
    is_shipped = set(given.names) <= {DEFAULT_MODEL} and (SHIPPED / f"infill-{pair.without_varieties()}").is_dir()
    is_default = is_shipped and not given.is_told_how
    return replace(given, adapter=bool(own) or is_default, is_default=is_default)


def _as_fitted(given: Choice, pair: Pair) -> Choice:
    name, *others = given.names
    if others:
        raise InputError("A folder that holds only a confidence cannot be part of an ensemble: give one model=.")
    fitted = ConfidenceFile.read(Path(name).expanduser() / CONFIDENCE)
    if given.is_told_how or given.adapter not in (None, fitted.adapter):
        raise InputError(f"{name} says how its model is run: leave out adapter, prompt, chat and codes.")
    if fitted.pair not in (None, str(pair), str(pair.without_varieties())):
        raise InputError(f"The confidence in {name} is for {fitted.pair}, not {pair}: change --pair or model=.")
    direction = Direction(fitted.prompt, fitted.source_code, fitted.target_code)
    return Choice([fitted.model or DEFAULT_MODEL], fitted.adapter, direction, fitted.chat, fitted.confidence)


def _is_trained_for_infill(name: str) -> bool:
    folder = Path(name).expanduser()
    return (folder / MANIFEST).is_file() and read_manifest(folder).kind != "transformer"
