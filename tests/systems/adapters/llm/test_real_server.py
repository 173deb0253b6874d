"""The kind llm against a real server and a real model: transformers serve with SmolLM2."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import mtloop
from mtloop import Pair, Request

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def url():
    if missing := [name for name in ("transformers", "accelerate", "fastapi", "openai") if not find_spec(name)]:
        pytest.skip(f"needs {missing[0]}, for transformers serve")
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", MODEL, "--host=127.0.0.1", "--port=0", "--device=cpu", "--dtype=float32"]
    settings = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=settings
    ) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            server.kill()


def test_a_whole_reply_and_one_that_is_cut_off(url, write):
    write("prompt.txt", ["{source}"])
    system = mtloop.load_system(f"llm:url={url},model={MODEL},translate_prompt=prompt.txt,max_tokens=16,timeout=300")
    whole, cut = (
        system.respond([Request(source=source, pair=Pair.parse("en-de"))])[0]
        for source in ("What is the capital of France?", "Tell a long story.")
    )
    assert "Paris" in whole.text
    assert whole.details["prompt_tokens"] > whole.details["completion_tokens"] > 0
    assert "cut off" in cut.error
    with pytest.raises(mtloop.InputError, match="check model="):
        mtloop.load_system(f"llm:url={url},model=another")
