"""Fits the noise of four public studies of translators' time, which `mtloop study plan` uses when there is no pilot.

python recipes/shipped/study-noise.py $MTLOOP_DATA/timed
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from mtloop.studies.analysis.effects import Timings
from mtloop.studies.planning.noise import SHIPPED, fitted_noise, residual_noise

CREDIT = (
    "Fitted to the times of Green, Heer and Manning 2013 (rayder441/stanford-post-edit at fd8522a), "
    "Toral, Wieling and Way 2018 (antot/postediting_novel_frontiers at f2bdfab), "
    "Zouhar et al. 2021 (ufal/nmt-pe-effects-2021 at 38299e2) and "
    "Scarton et al. 2019 (carolscarton/iwslt2019 at d06d459)."
)


def read(path: Path) -> pd.DataFrame:
    """With `segment` numbered in the order of the text, which also stands for the order of work."""
    if path.suffix == ".tsv":
        table = pd.read_csv(path, sep="\t")
        table = table.assign(person=table.subject, segment=table["item"], condition=table.tasktype)
        table = table.assign(ms=table.ev_time_ms, words=table.len_sl_wrd)
    else:
        table = pd.read_csv(path)
        table = table.assign(ms=1000 * table.seconds, words=table.source.str.split().str.len())
        table["segment"] = table.get("segment", table.source)
    table = table.assign(person=pd.factorize(table.person)[0], segment=pd.factorize(table.segment)[0])
    return table[table.ms > 0]


def timings(table: pd.DataFrame) -> Timings:
    segments = table.segment.to_numpy()
    return Timings(table.person.to_numpy(), segments, segments.astype(float), np.asarray(table.ms / table.words))


def under(table: pd.DataFrame, condition: str) -> Timings:
    return timings(table[table.condition == condition])


if __name__ == "__main__":
    names = "green-en-de.csv.gz", "toral-en-ca.tsv", "zouhar-en-cs.csv.gz", "scarton-en-es.csv.gz"
    green, toral, zouhar, scarton = (read(Path(sys.argv[1], name)) for name in names)
    engines = timings(zouhar[~zouhar.condition.isin(["scratch", "reference"])])  # each alone has too few times
    found = [
        fitted_noise("Green et al. 2013", under(green, "scratch"), [under(green, "google")]),
        fitted_noise("Toral et al. 2018", under(toral, "ht"), [under(toral, "mt1"), under(toral, "mt2")]),
        fitted_noise("Zouhar et al. 2021", under(zouhar, "scratch"), [engines]),
    ]
    found.append(residual_noise("Scarton et al. 2019", [timings(scarton)], found))
    studies = [
        {key: round(value, 3) if isinstance(value, float) else value for key, value in vars(one).items() if value != ""}
        for one in found
    ]
    SHIPPED.write_text(json.dumps({"credit": CREDIT, "studies": studies}, indent=2) + "\n", "utf-8")
