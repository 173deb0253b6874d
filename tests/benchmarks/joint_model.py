"""How right the model of imported times is.

PYTHONPATH=tests python -m benchmarks.joint_model lme4 FOLDER   beside lme4 on the public studies; needs Rscript
PYTHONPATH=tests python -m benchmarks.joint_model coverage N    on N made-up imports of each design
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from support.made_up_imports import DESIGNS, made_up_import

import mtloop
from mtloop.api.reports import compared
from mtloop.studies.analysis.joint_effects import JointEffects
from mtloop.studies.analysis.times import times_of

TORAL = {"person": "subject", "segment": "item", "condition": "tasktype", "milliseconds": "ev_time_ms"}
STUDIES = [  # the file, how it is read, its baseline and its pools
    ("green-en-de.csv.gz", {}, "scratch", []),
    ("zouhar-en-cs.csv.gz", {}, "scratch", []),
    ("zouhar-en-cs.csv.gz", {}, "scratch", ["engines=m*,google"]),
    ("toral-en-ca.tsv", TORAL | {"words": "len_sl_wrd"}, "ht", []),
]
R = """
given <- commandArgs(TRUE)
times <- read.csv(given[1])
times$condition <- relevel(factor(times$condition), given[2])
fit <- suppressMessages(lme4::lmer(as.formula(given[3]), times))
write.csv(coef(summary(fit)))
"""
TERMS = {"segment_condition": "segment:condition"}


def lme4(table: Path, baseline: str, terms: list[str]) -> pd.DataFrame:
    formula = " + ".join(["log(ms) ~ condition + log(words)", *(f"(1 | {TERMS.get(one, one)})" for one in terms)])
    script = table.with_suffix(".R")
    script.write_text(R)
    with subprocess.Popen(["Rscript", script, table, baseline, formula], stdout=subprocess.PIPE) as fitting:
        return pd.read_csv(fitting.stdout, index_col=0)


def beside_lme4(folder: Path) -> None:
    print("file, condition: ours, lme4, their standard errors, and lme4 with a slope for each person")
    for name, columns, baseline, pool in STUDIES:
        with TemporaryDirectory() as scratch:
            db, table = Path(scratch, "mtloop.db"), Path(scratch, "times.csv")
            run = mtloop.import_timed([folder / name], columns=columns, db=db).run
            with compared(run, db, pool=pool) as comparison:
                times = times_of(comparison)
            factors = {"person": times.people, "segment": times.segments, "document": times.documents}
            labels = {key: [f"n{number}" for number in numbers] for key, numbers in factors.items()}
            conditions = [times.names[number] for number in times.conditions]
            pd.DataFrame({"ms": times.ms, "words": times.words, "condition": conditions, **labels}).to_csv(table)
            fit = JointEffects(times, base := times.names.index(baseline)).fit
            terms = [term for term in fit.variances if term != "error"]
            same, sloped = (lme4(table, baseline, terms + more) for more in ([], ["person:condition"]))
        for number, condition in enumerate(times.names):
            if number != base:
                theirs, slopes = (one.loc[f"condition{condition}"] for one in (same, sloped))
                percents = 100 * np.expm1([fit.difference(number, base), theirs["Estimate"], slopes["Estimate"]])
                errors = f"{fit.model_error(number, base):.4f} {theirs['Std. Error']:.4f}"
                print(f"{name}, {condition}: {percents[0]:+.2f}% {percents[1]:+.2f}% {errors} {percents[2]:+.2f}%")


def coverage(studies: int) -> None:
    print("design: geometric mean estimate of -20%, and the share of intervals that cover it")
    chance = np.random.default_rng(0)
    for name, design in DESIGNS.items():
        found = [JointEffects(made_up_import(chance, design, -20, 9, 9), 0).effect(1) for _ in range(studies)]
        mean = 100 * np.expm1(np.mean([np.log1p(one["percent"] / 100) for one in found]))
        covered = np.mean([one["interval"][0] < -20 < one["interval"][1] for one in found])
        print(f"{name}: {mean:+.1f}% {covered:.1%}", flush=True)


if __name__ == "__main__":
    beside_lme4(Path(sys.argv[2])) if sys.argv[1] == "lme4" else coverage(int(sys.argv[2]))
