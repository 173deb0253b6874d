"""The command that times systems beside other libraries."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_notes, print_tables

_PEERS = ["generate", "ctranslate2-fp32", "ctranslate2-int8"]


def bench(
    systems: Annotated[
        list[str] | None, Option("--system", metavar="SYSTEM", help="Repeat it for each. By default the built-in ones.")
    ] = None,
    peers: Annotated[
        list[str] | None, Option("--peer", metavar="NAME", help=f"Of {', '.join(_PEERS)}, or none. By default all.")
    ] = None,
    source: options.MaybeSource = None,
    reference: options.MaybeReference = None,
    draft: options.MaybeDraft = None,
    data: options.Data = None,
    columns: options.Columns = None,
    model: Annotated[str | None, Option(metavar="NAME", help="By default google-t5/t5-small.")] = None,
    beam: Annotated[int, Option(metavar="N", min=1, max=200, help="Of every system.")] = 5,
    rounds: Annotated[int, Option(metavar="N", min=0, help="Revisions to time; 0 for plain translation alone.")] = 5,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    batch: Annotated[int, Option(metavar="N", help="Time batches of N, beside one at a time.")] = 1,
    device: options.Device = "auto",
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Only show a stored benchmark again.")] = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Time systems beside transformers' generate and CTranslate2.

    With no text it uses the demo's sample. Run nothing else meanwhile.
    """
    settings = {name: value for name, value in locals().items() if name not in ("systems", "peers", "run", "json")}
    from mtloop.api.benchmark import stored_bench
    from mtloop.harness.presenting.speed_tables import notes_on_speed, speed_table

    wanted = [peer for peer in peers or _PEERS if peer != "none"]
    with redirect_stdout(sys.stderr):  # a system may print
        report = stored_bench(run, db) if run else mtloop.bench(systems or (), peers=wanted, **settings)
    if json:
        print(report.to_json())
    else:
        print_tables([speed_table(report)])
        print_notes(*notes_on_speed(report), report.signatures["bleu"])
