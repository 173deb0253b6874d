import platform

import pytest
from support.scripted import Filler

import mtloop

TEXTS = ["one", "two", "stuck", "four"]


class Hanging(Filler):
    """Ctrl-C comes while it is at a certain source."""

    def respond(self, requests):
        if any(self.word in request.source for request in requests):
            raise KeyboardInterrupt
        return super().respond(requests)


@pytest.mark.parametrize(
    ("at", "batch", "said"),
    [("stuck", 1, "line 3."), ("stuck", 2, "line 3, 4."), ("warms", 1, "the sentence that warms it up.")],
)
def test_ctrl_c_names_the_system_and_the_segment(caplog, at, batch, said):
    with pytest.raises(KeyboardInterrupt):
        mtloop.simulate([Filler(), Hanging(at, name="mine")], TEXTS, TEXTS, batch=batch)
    assert caplog.messages == [f"Stopped while mine was at {said}"]


def test_windows_is_told_that_it_has_no_workers(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    with pytest.raises(mtloop.InputError, match="--workers does not work on Windows: leave it out"):
        mtloop.simulate(Filler(), TEXTS, TEXTS, workers=2)
    assert mtloop.simulate(Filler(), TEXTS, TEXTS, workers=1).finished
