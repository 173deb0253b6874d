import os
import shutil

import pytest
from filelock import FileLock
from support.stores import fill_store


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """Filling is slow, so one test process does it, and each gets a copy."""
    own = tmp_path_factory.getbasetemp()
    original = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "filled"
    with FileLock(original.with_suffix(".lock")):
        if not original.exists():
            fill_store(tmp_path_factory.mktemp("filling")).parent.rename(original)
    return shutil.copytree(original, own / "store") / "mtloop.db"
