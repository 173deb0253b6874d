from mtloop import Pair
from mtloop.harness.data.training import triplets


class Marking:
    uses = "source"

    def respond(self, requests):
        assert all(request.source != "bad" for request in requests)
        return [f"{request.pair.target}({request.source})" for request in requests]


def test_translating_parallel_text_keeps_order_and_drops_failures(caplog):
    pairs = [("a long one", "x"), ("", "y"), ("bad", "z"), ("b", "w")]
    made = triplets.from_parallel_text(pairs, Marking(), Pair("en", "de"), False)
    assert list(made) == [("a long one", "x", "de(a long one)"), ("b", "w", "de(b)")]
    assert "translation: 1" in caplog.text


def test_a_round_trip():
    made = triplets.from_round_trips(["Haus"], Marking(), Marking(), Pair("en", "de"), False)
    assert list(made) == [("en(Haus)", "Haus", "de(en(Haus))")]
