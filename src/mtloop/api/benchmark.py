"""Our systems beside other libraries' decoders: one model, one text and one beam, interleaved in one stored run."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mtloop.api.planning import plan
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import warm_up
from mtloop.harness.data.testset import Text
from mtloop.harness.experiments.stopwatch import Stopwatch
from mtloop.harness.plugins.names import Named, options_of
from mtloop.harness.plugins.systems import Choice
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.speed import alone_label, report_speed
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store

PEERS = {
    "generate": "transformers:uses=source",
    "ctranslate2-fp32": "ctranslate2:uses=source,precision=fp32",
    "ctranslate2-int8": "ctranslate2:uses=source,precision=int8",
}
_SAMPLE = Path(__file__).parent.parent / "sample"


def bench(
    systems: str | Sequence[str] = (),
    source: Text | None = None,
    reference: Text | None = None,
    *,
    peers: Sequence[str] = tuple(PEERS),
    model: str | None = None,
    beam: int = 5,
    db: Location = DEFAULT_DATABASE,
    **settings: Any,
) -> Report:
    """Takes the settings of `simulate`. With no text, it uses the demo's sample."""
    if source is None and reference is None and settings.get("data") is None:
        source, reference = _SAMPLE / "sample.en", _SAMPLE / "sample.de"
    if unknown := [peer for peer in peers if peer not in PEERS]:
        raise InputError(f"There is no peer {unknown[0]}: choose from {', '.join(PEERS)}.")
    named = [systems] if isinstance(systems, str) else list(systems) or _usual(model, settings)
    ours = [_alike(Named.parse(name), model, beam) for name in named]
    theirs = [_alike(_peer(peer, settings.get("precision")), model, beam) for peer in peers]
    checked = plan("simulate", named, source, reference, db=db, **settings).settings
    pair, watches = Pair.parse(checked.pair), []
    with ExitStack() as closing:
        for choice, peer in [*((one, False) for one in ours), *((one, True) for one in theirs)]:
            twin = [(alone_label(choice.label), 1)] if checked.batch > 1 and not peer else []
            for label, batch in [(choice.label, checked.batch), *twin]:  # each loaded anew, so they share no cache
                system = closing.enter_context(choice.loaded(pair, checked.device, checked.numerics))
                warm_up(system, pair)
                watches.append(Stopwatch(system, label, batch, peer))
        run = plan("simulate", watches, source, reference, db=db, **settings).carry_out().run
    with Store(db) as store:
        store.name_run(store.run(run).id, "bench")
    return stored_bench(run, db)


def stored_bench(run: int | str | None, db: Location) -> Report:
    with Store(db) as store:
        return report_speed(Comparison(store, [store.run(run)]))


def _peer(name: str, precision: str | None) -> Named:
    """`generate` has no int8, so beside that it stays in fp32."""
    exact = ",precision=fp32" if (name, precision) == ("generate", "int8") else ""
    return Named.parse(f"{PEERS[name]}{exact},name={name}")


def _usual(model: str | None, settings: dict[str, Any]) -> list[str]:
    """The shipped adapters fit the default model alone."""
    adapted = [] if model else ["bitiimt", "infill", *(["ape"] if settings.get("draft") else [])]
    return ["transformer", "prefix", "lcd", *adapted]


def _alike(named: Named, model: str | None, beam: int) -> Choice:
    """A system keeps a model of its own, as an adapter's is, but not a beam."""
    offered = options_of(named.factory)
    if named.options.get("beam", beam) != beam:
        raise InputError(f"{named.label} sets a beam of its own: give every system the same with --beam.")
    shared = {key: value for key, value in (("model", model), ("beam", beam)) if value and key in offered}
    return Choice(named.label, Named(named.label, named.factory, shared | dict(named.options), named.origin))
