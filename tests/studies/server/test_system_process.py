import os
import signal

import pytest

import mtloop
from mtloop.harness.core.protocol import EXACT
from mtloop.studies.server.system_process import SystemProcess


@pytest.mark.slow
def test_a_system_that_dies_is_started_anew():
    pair = mtloop.Pair("en", "de")
    process, request = SystemProcess("draft", pair, EXACT, "cpu", 30), mtloop.Request(source="a", pair=pair, draft="b")
    for ending in (signal.SIGKILL, signal.SIGSTOP):
        process._patience = 0.5
        os.kill(process._process.pid, ending)
        assert process.ask(request).response.text in ("", "b")
        process._patience = 30
        assert process.ask(request).response.text == "b"
    process.stop()
