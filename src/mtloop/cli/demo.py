"""The command for a first look."""

from pathlib import Path

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_report, say

SAMPLE = Path(__file__).parent.parent / "sample"
_SYSTEMS = ("transformer", "prefix", "lcd", "bitiimt", "infill")


def demo(
    limit: options.Limit = None,
    batch: options.Batch = 1,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Compare five systems on a small bundled sample."""
    say("A simulated editor corrects each system's translations of a few model-written sentences.")
    say("The first run downloads google-t5/t5-small (242 MB).")
    source, reference = SAMPLE / "sample.en", SAMPLE / "sample.de"
    report = mtloop.simulate(_SYSTEMS, source, reference, limit=limit, batch=batch, seed=seed, device=device, db=db)
    print_report(report, json)
    same_database = "" if db == "mtloop.db" else f" --db {db}"
    for line in (
        "",
        "The sample is model-written and far too small to rank systems. Try next:",
        f"  mtloop dashboard{same_database}",
        f"  mtloop report {report.run} --cost ksmr{same_database}",
        "  mtloop simulate --system lcd --system bitiimt --source YOURS.en --reference YOURS.de",
        "  mtloop constraints --system lcd --system bitiimt --source YOURS.en --reference YOURS.de",
        "  mtloop systems",
    ):
        say(line) if json else print(line)
