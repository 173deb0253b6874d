"""Fits the shipped rates of --cost seconds to the three timed studies that have their texts.

python recipes/shipped/effort.py $MTLOOP_DATA/timed
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import mtloop
from mtloop.harness.measures.effort.model import SHIPPED, EffortModel

STUDIES = {"green": "en-de", "zouhar": "en-cs", "scarton": "en-es"}
NAME = "Green et al. 2013, Zouhar et al. 2021 and Scarton et al. 2019"

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        db, fitted = Path(folder, "timed.db"), Path(folder, "effort.json")
        files = {Path(sys.argv[1], f"{name}-{pair}.csv.gz"): pair for name, pair in STUDIES.items()}
        runs = [mtloop.import_timed(file, pair=pair, db=db).run for file, pair in files.items()]
        mtloop.fit_effort(fitted, run=runs, fresh=True, db=db)
        model = EffortModel.read(fitted)
    fitted_on = {key: value for key, value in model.fitted_on.items() if key != "run"} | {"name": NAME}
    model.model_copy(update={"fitted_on": fitted_on}).write(Path(sys.argv[2]) if sys.argv[2:] else SHIPPED)
