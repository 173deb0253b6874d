import pytest


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MTLOOP_CACHE", str(tmp_path / "cache"))
