import pytest

from mtloop.systems.model.dictionary import Side


@pytest.mark.parametrize("subwords", [b"", b"a b 1\n", bytes(range(256))])
def test_a_stored_vocabulary_gets_its_bytes_back(subwords):
    """Before 2.9, pydantic wrote them as base64 and read that text back as the bytes."""
    side = Side(symbols=["a"], subwords=subwords)
    assert Side.model_validate_json(side.model_dump_json()) == side
