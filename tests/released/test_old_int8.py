"""Runs and studies that were begun while int8 was torch's."""

import pytest
from support.studying import INTERACTIVE, create, study_file

import mtloop
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import arms, runs
from mtloop.studies.server.refill_queue import queues_for
from mtloop.studies.study import Study

pytestmark = pytest.mark.slow

# What `prefix:beam=1` stored with --precision int8 --shortlist shipped, at commit 6f5b518.
STORED = {
    "models": [{"model": "google-t5/t5-small", "revision": "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"}],
    "beam": 1,
    "length_penalty": 1,
    "device": "cpu, 1 threads",
    "precision": "int8",
    "shortlist": {"tokens": 10240, "sha256": "c39014d0c65d1f28f9732666959cfbc80ce5376d994e5d314f0293105fe1298d"},
}


# What `infill:beam=1` stored besides, at commit d6761a6, when its adapter answered revisions.
INFILL = {
    "models": [
        {
            "model": "shipped infill-en-de",
            "sha256": "45cf3616c46895593c3f20207e2df36f328e3adc67ba6f8a69789697c7b414eb",
            "base": STORED["models"][0],
        }
    ],
    "first": STORED["models"][0],
    "caution": 1.0,
    "rejected": "avoid",
    "confidence": ["f46f9775da63fef9e2ebad55d87548a9e30f335b6fbbaf2a3f935dc4a021e1bf"],
    "fill": "saving",
}


def as_the_release_stored(**changes):
    with Store("mtloop.db") as store, store.database.writing() as connection:
        connection.execute(arms.update(), {"provenance": STORED | changes})


def test_resume_says_why_it_refuses(command, write):
    files = f"--source {write('en', ['The dog barks.'])} --reference {write('de', ['Der Hund bellt.'])}"
    simulate = f"simulate --system prefix:beam=1 --precision int8 --shortlist shipped --device cpu {files}"
    command(simulate)
    as_the_release_stored()
    with Store("mtloop.db") as store, store.database.writing() as connection:
        connection.execute(runs.update(), {"finished": None})
    assert "an earlier int8 engine, whose texts and times differ" in command(f"{simulate} --resume").refusal
    as_the_release_stored(length_penalty=2)
    assert "The model or device" in command(f"{simulate} --resume").refusal


@pytest.mark.parametrize(("system", "stored"), [("prefix:beam=1", {}), ("infill:beam=1", INFILL)])
def test_a_study_goes_on_and_its_report_tells_of_the_change(command, system, stored):
    create(study_file([INTERACTIVE | {"system": system}], 1, precision="int8", shortlist="shipped"))
    assert "int8 engine" not in command("report").out
    as_the_release_stored(**stored)
    changes = []
    for _ in range(2):  # it is recorded once
        with Store("mtloop.db") as store, queues_for(store, [Study.open(store)], "cpu", {}) as queues:
            assert len(queues) == 1
        changes.append(mtloop.report().provenance["engine_changes"])
    assert changes[0] == changes[1]
    assert [(one["system"], one["engine"], one["dialogues_before"]) for one in changes[0]] == [
        ("secret-name", "onnxruntime", 0)
    ]
    assert "The int8 engine of secret-name changed" in " ".join(command("report").out.split())
