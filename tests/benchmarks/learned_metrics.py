"""Holds the learned metrics to their own packages, where that is too slow for the test suite.

    python -m benchmarks.learned_metrics bertscore HYPOTHESES REFERENCES [MODEL [LAYER]]
    python -m benchmarks.learned_metrics comet

The second needs `mtloop comet install`. It makes tiny checkpoints with COMET's own classes and random weights.
"""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from support.encoders import HYPOTHESES, REFERENCES, tiny_encoder

import mtloop
from mtloop.learned_metrics.bertscore import DEFAULT_MODEL, BertScore
from mtloop.learned_metrics.comet import Comet
from mtloop.learned_metrics.environment import CometEnvironment

PEER = Path(__file__).parents[1] / "support" / "comet_peer.py"
LINES = 40


def check_bertscore(hypotheses, references, model=DEFAULT_MODEL, layer=9):
    import bert_score

    texts = [Path(name).read_text("utf-8").split("\n")[:LINES] for name in (hypotheses, references)]
    theirs = bert_score.score(*texts, model_type=model, num_layers=int(layer))[2].tolist()
    show(model, BertScore(model, int(layer)).score(texts[1], *texts), theirs)


def check_comet():
    sources = [f"Sentence {number} is about the dog." for number in range(len(HYPOTHESES))]
    samples = [{"src": s, "mt": h, "ref": r} for s, h, r in zip(sources, HYPOTHESES, REFERENCES, strict=True)]
    samples.append({"src": "Nothing.", "mt": "", "ref": "Nichts."})
    Path("samples.json").write_text(json.dumps(samples))
    subprocess.run([*CometEnvironment().python(), PEER, Path(tiny_encoder("xlm-roberta")).resolve()], check=True)
    texts = [[sample[key] for sample in samples] for key in ("src", "mt", "ref")]
    for model, theirs in json.loads(Path("expected.json").read_bytes()).items():
        metric = Comet(model)
        assert metric.needs_references == (model == "regression")
        show(model, metric.score(*texts), theirs)
    for model, reason in (("pickled", "names code"), ("instantiated", "names code"), ("partial", "lacks the weights")):
        with pytest.raises(mtloop.InputError, match=reason):
            Comet(model)
        assert not Path("ran").exists()
        print(f"{model}: refused")


def show(model, ours, theirs):
    gap = max(abs(one - other) for one, other in zip(ours, theirs, strict=True))
    print(f"{model}: {len(ours)} scores from {min(theirs):.4f} to {max(theirs):.4f}, at most {gap:.1e} from ours")
    assert gap < 1e-5 < (max(theirs) - min(theirs)) / 100


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["MTLOOP_COMET"] = str(CometEnvironment().folder)
        os.environ["MTLOOP_CACHE"] = scratch
        if sys.argv[1] == "bertscore":
            check_bertscore(*sys.argv[2:])
        else:
            with chdir(scratch):
                check_comet()
