"""How `make gpu-check` judges its steps. The steps themselves take minutes, so no test runs them."""

import json
import sys

import pytest
import torch
from benchmarks import gpu_check

ROW = dict.fromkeys(["label", "work", "segments", "failed", "ms_median", "ms_p95", "ms_mean"], 0)


def printing(rows):
    return [sys.executable, "-c", f"print({json.dumps({'rows': rows})!r})", "--json"]


@pytest.mark.parametrize(
    ("command", "seconds", "passed"),
    [
        (printing([ROW]), 60, True),
        (printing([ROW, ROW | {"failed": 1}]), 60, False),
        ([sys.executable, "-c", "raise SystemExit(5)"], 60, False),
        ([sys.executable, "-c", "import time; time.sleep(60)"], -1, False),
    ],
)
def test_the_report_tells_of_a_failure_and_names_no_folder(monkeypatch, tmp_path, command, seconds, passed):
    monkeypatch.setattr(gpu_check, "make_model", lambda *_: None)
    monkeypatch.setattr(gpu_check, "steps", lambda _: [("only", command)])
    monkeypatch.setattr(gpu_check, "SECONDS", seconds)
    assert gpu_check.main(["--device", "cpu"]) == (0 if passed else 1)
    written = (tmp_path / "gpu-check.json").read_text()
    assert json.loads(written)["passed"] == passed
    assert sys.prefix not in written


def test_it_does_not_pass_on_a_cpu_in_place_of_a_gpu(monkeypatch, capsys):
    def no_gpu(*_, **__):
        raise AssertionError("Torch not compiled with CUDA enabled")

    monkeypatch.setattr(torch, "zeros", no_gpu)
    with pytest.raises(SystemExit, match="2"):
        gpu_check.main([])
    assert "finds no GPU" in capsys.readouterr().err
