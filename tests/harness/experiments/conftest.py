import pytest
from support.logged import TEXTS, whole_log


@pytest.fixture
def people(command):
    """Imports the logs of two made-up people as run 1. Gives how much each typed in each segment."""
    typed = [1, 3, 2, 1, 3, 2, 3, 1], [1, 2, 3, 1, 3, 1, 3, 2]
    files = [whole_log(f"{name}/dba_ende.json", one.__getitem__) for name, one in zip("ab", typed, strict=True)]
    assert command("import imtlab", TEXTS, *files, whole_log("a/prefix_ende.json", logged=False)).status == 0
    return typed
