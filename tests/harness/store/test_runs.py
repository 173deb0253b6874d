import pytest
from support.scripted import stored_dialogues

import mtloop
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.store.runs import Arm, Provenance, Store, insert_run


@pytest.mark.also_on_postgresql
def test_a_dialogue_comes_back_whole():
    text = "'); DROP TABLE rounds; -- 😀 \u2028"
    revision = mtloop.Revision([mtloop.Span("replace", None, "Kran", open=True), mtloop.Span("blank", text)])
    rounds = (
        mtloop.Round(text=text, ms=1.5, details={"a": [1, None]}),
        mtloop.Round(revision=revision, template=revision.template, error="broken"),
    )
    dialogue = Dialogue(Segment(3, text, text, text), "P01", rounds, mtloop.Revision([mtloop.Span("insert", "", "x")]))
    with Store("mtloop.db", create=True) as store:
        with store.database.writing() as connection:
            arm = Arm(system=text, uses="template")
            run = insert_run(connection, {"experiment": "simulate"}, Provenance(), [arm], [dialogue.segment])
        store.add_dialogues(store.arms(run.id)[0].id, [dialogue])
    assert stored_dialogues() == [[dialogue]]
