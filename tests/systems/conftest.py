import os

import pytest


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Training syncs each file that it writes, up to 700 MB. That guards against a power cut, which no test makes."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
