import pytest
from support.shared_systems import shared_system


@pytest.fixture
def loaded_model():
    """Keeps t5-small in memory, so that no command reads it again."""
    shared_system("transformer")
