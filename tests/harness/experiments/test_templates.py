"""People's templates, replayed."""

from support.logged import REFERENCES
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop


def test_templates_go_out_with_their_history_which_is_not_charged(people):
    system = Scripted("unused", REFERENCES[0])
    [row] = mtloop.replay(system, from_run=1, limit=3).rows
    assert [request.template.to_wire() for request in system.requests] == [["Xaus Hauss", None]] * 3
    histories = [[past.text for past in request.history] for request in system.requests]
    assert histories == [["Xaus Hauss falsch"], ["Xaus Hauss falsch"], [None]]
    assert (row["segments"], row["sentences"], row["ter"], row["exact"], row["cost"], row["kept"]) == (3, 1, 0, 1, 0, 0)
    assert "ter" not in row["intervals"]  # one sentence, however many templates
    assert [len(one.rounds) for one in stored_dialogues(2)[0]] == [1, 1, 1]


def test_replayed_templates_batch_resume_and_refuse(people, command):
    alone, batched = (mtloop.replay(Filler(), from_run=1, batch=size).rows[0] for size in (1, 5))
    assert (alone["ter"], alone["segments"], batched["ms_median"]) == (batched["ter"], 24, None)
    assert mtloop.replay(Filler(), from_run=1, batch=5, resume=True).run == 3
    assert "towards a given reference" in command("report 2 3").out
    for options, remedy in (("2", "not of people"), ("1 --source s.en", "--source"), ("1 --pair en-fr", "--pair")):
        assert remedy in command("replay --system draft --from-run", options).refusal
    assert "lacks some responses" in command("replay --system draft --from-run 1").refusal
