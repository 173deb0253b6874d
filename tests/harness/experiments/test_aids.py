"""What the systems of a run are offered and taught, and that neither depends on how the work is cut or placed."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from support.learners import AIDS, REFERENCES, ROWS, SOURCES, Learner, named, written
from support.scripted import stored_dialogues
from support.witnesses import results

import mtloop
from mtloop.harness.core.aids import Offer, offer_of
from mtloop.harness.core.protocol import Match, Term, Unit
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.store.runs import Store

VALVE = Term("valve", "Ventil")
EXPERIMENTS = {
    "simulate": lambda *systems, **more: mtloop.simulate(*systems, rounds=1, **more),
    "constraints": mtloop.constraints,
    "replay": lambda *systems, **more: mtloop.replay(*systems, draft=["das Ventil"] * len(ROWS), **more),
    "compare": lambda *systems, **more: mtloop.compare(*systems, latency=0, **more),
}


def asked(system):
    return [event[1] for event in system.events if event[0] == "asked" and event[1].segment is not None]


def test_a_run_without_aids_offers_and_teaches_nothing():
    mtloop.simulate(system := Learner(), SOURCES, REFERENCES)
    assert {(one.document, one.context, one.terms, one.matches, one.job) for one in asked(system)} == {
        (None, (), (), (), None)
    }
    assert not any(system.lessons.values())
    assert not any(one.rounds[0].details for one in stored_dialogues()[0])


@pytest.mark.also_on_postgresql
def test_each_round_carries_the_aids_and_the_store_keeps_what_was_offered():
    mtloop.simulate(system := Learner(), data=written(), rounds=2, **AIDS)
    requests = [one for one in asked(system) if one.segment == "5"]
    # The memory's 17 characters all stand in the source's 34.
    match = Match("the valve is open", "das Ventil ist offen", pytest.approx(2 * 17 / (17 + 34), abs=1e-4))
    context = tuple(Unit(SOURCES[at], REFERENCES[at]) for at in (1, 4))
    assert [(one.document, one.context, one.terms, one.matches, one.job) for one in requests] == [
        ("a", context, (VALVE,), (match,), None)
    ] * 3
    assert offer_of(stored_dialogues()[0][5]) == Offer((VALVE,), requests[0].matches[0].similarity)
    assert not any(past.details for one in requests for past in one.history)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_no_translation_is_seen_before_every_arm_has_answered_and_each_is_taught_once_in_order(experiment):
    system = Learner()
    report = EXPERIMENTS[experiment]([system, system], data=written(), learn=True, batch=4, **AIDS)
    left_out = report.provenance.get("choice", {}).get("slice", ())
    expected = [text for number, text in enumerate(REFERENCES, 1) if number not in left_out]
    taught = [[accepted for _, accepted in lessons] for job, lessons in system.lessons.items() if job]
    assert taught == [expected] * (12 if experiment == "constraints" else 2)
    known = set()
    for kind, request, *accepted in system.events:
        known |= {*accepted, *(one.target for one in (*request.context, *request.matches))}
        if kind == "asked" and request.job:
            at = int(request.segment)
            assert known.isdisjoint(REFERENCES[at:])
            assert known >= set(expected).intersection(REFERENCES[:at])


@pytest.mark.parametrize(("experiment", "learn"), [("simulate", True), ("simulate", False), ("compare", True)])
def test_an_interrupted_run_and_one_in_batches_end_as_a_plain_one(experiment, learn):
    def run(options="", **more):
        systems = [named(label="other"), named(options)]
        return EXPERIMENTS[experiment](systems, data=written(), learn=learn, seed=3, **AIDS, **more)

    plain = run(db="plain.db")
    run(db="batches.db", batch=4)
    with pytest.raises(KeyboardInterrupt):
        run(f"stops_on={(at := [n for n in range(10) if n + 1 not in slice_of(plain)][3])}")
    assert 0 < len(stored_dialogues()[1]) < plain.rows[0]["segments"]
    assert run(f"stops_on={at}", resume=True).run == 1
    assert stored_dialogues_of("mtloop.db") == stored_dialogues_of("plain.db") == stored_dialogues_of("batches.db")


def stored_dialogues_of(db):
    with Store(db) as store:
        arms = [store.dialogues(arm.id).values() for arm in store.arms(1)]
    return [
        [(one.segment, one.closing, [replace(past, ms=None) for past in one.rounds]) for one in arm] for arm in arms
    ]


def slice_of(report):
    return report.provenance.get("choice", {}).get("slice", ())


@pytest.mark.slow
def test_workers_give_the_same_even_if_one_is_killed(caplog):
    settings = {"data": written(), "learn": True, **AIDS}
    mtloop.constraints(named("dies_on=6"), workers=2, **settings)
    assert caplog.text.count("A worker died") == 1
    mtloop.constraints(named(), db="one.db", **settings)
    assert results("mtloop.db") == results("one.db")


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"glossary": "terms.tsv"}, True),
        ({"glossary": {"valve": "Klappe"}}, False),
        ({"memory": [("the valve is open", "das Ventil ist auf")]}, False),
        ({"memory": None}, False),
        ({"data": "one-document.jsonl"}, False),
        ({"context": 1}, False),
        ({"learn": True}, False),
    ],
)
def test_a_run_is_resumed_only_with_the_same_aids_whatever_their_files_are_called(write, change, same):
    write("terms.tsv", ["valve\tVentil"])
    written("one-document.jsonl", [row | {"document": "a"} for row in ROWS])
    settings = {"data": written(), "rounds": 0, "limit": 4, **AIDS}
    mtloop.simulate(named(), **settings)
    assert mtloop.simulate(named(), resume=True, **settings | change).run == (1 if same else 2)


def test_runs_are_reported_together_with_and_without_learning_but_not_with_other_aids():
    for change in ({"context": 0}, {"learn": True}, {"glossary": None}):
        mtloop.simulate(named(), data=written(), rounds=0, limit=3, **AIDS | change)
    assert len(mtloop.report([1, 2]).rows) == 2
    with pytest.raises(mtloop.InputError, match="data differs"):
        mtloop.report([1, 3])


def test_a_memory_that_holds_the_references_is_named_with_their_count(write, caplog):
    lines = [f"{SOURCES[0]}\t{REFERENCES[0]}", f"{SOURCES[1].upper()}\t{REFERENCES[1]} ", f"{SOURCES[2]}\tanders"]
    report = mtloop.simulate(named(), SOURCES, REFERENCES, rounds=0, memory=write("tm.tsv", lines * 2))
    assert "tm.tsv holds the test's own reference for 2 of 10 segments" in caplog.text
    assert report.provenance["aids"]["references_in_memory"] == 2


def test_aids_that_fit_no_source_are_named(caplog):
    mtloop.simulate(named(), SOURCES, REFERENCES, rounds=0, limit=2, **AIDS)
    assert not caplog.text
    mtloop.simulate(named(), SOURCES, REFERENCES, rounds=0, limit=2, glossary={"Ventil": "valve"}, memory={"Ja": "Yes"})
    assert caplog.text.count("check its languages") == 2


def test_a_system_that_fails_to_learn_is_named_and_the_run_goes_on(caplog):
    class Slow(Learner):
        def learn(self, request, accepted):
            raise OSError("The disk is full")

    [row] = mtloop.simulate(Slow(), SOURCES, REFERENCES, rounds=0, learn=True).rows
    assert (row["segments"], row["failed"]) == (10, 0)
    assert caplog.text.count("Slow failed to learn before line 2") == caplog.text.count("The disk is full") == 1


@pytest.mark.parametrize("raw", [True, False])
def test_in_a_tokenized_run_aids_and_lessons_come_in_the_form_of_the_source(raw):
    system, comma = Learner(), "," if raw else " ,"
    system.needs_raw_text = raw
    aids = {"glossary": {"yes , sir": "ja , Herr"}, "context": 1, "learn": True}
    mtloop.simulate(system, ["yes , sir"] * 2, ["ja , Herr"] * 2, tokenized=True, rounds=0, **aids)
    last, texts = asked(system)[-1], (f"yes{comma} sir", f"ja{comma} Herr")
    assert [(one.source, one.target) for one in (*last.terms, *last.context, *last.matches)] == [texts] * 3
    assert [(event[1].source, event[2]) for event in system.events if event[0] == "taught"] == [texts] * 2


def test_the_command_an_experiment_file_and_the_command_that_a_report_gives_make_one_run(command, write):
    Path("job").mkdir()
    written("job/data.jsonl", [row | {"proper": {"open": "offen"}} for row in ROWS])
    write("job/terms.csv", ["en,de", "valve,Ventil"])
    write("job/tm.tsv", ["the valve is open\tdas Ventil ist offen"])
    aids = "--glossary job/terms.csv --memory job/tm.tsv --context 2 --learn --column terms=proper"
    first = command(f"simulate --system {named()} --data job/data.jsonl {aids} --json").json
    assert offer_of(stored_dialogues()[0][0]).terms == (VALVE, Term("open", "offen"))
    keys = ['experiment = "simulate"', f'system = ["{named()}"]', 'data = "data.jsonl"', 'column = ["terms=proper"]']
    write("job/run.toml", [*keys, 'glossary = "terms.csv"', 'memory = "tm.tsv"', "context = 2", "learn = true"])
    assert command("run job/run.toml --resume --json").json["run"] == first["run"]
    with Store("mtloop.db") as store:
        again = shlex.split(Simulate().command(store.run()))[1:]
    assert command(*again, "--resume --json").json["run"] == first["run"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--context -1", "context"),
        ("--glossary none.tsv", "Cannot use the glossary, as there is no file"),
        ("--column terms=none", "no column 'none'"),
    ],
)
def test_bad_aids_are_refused_before_a_run_is_stored(command, options, said):
    assert said in command(f"simulate --system {named()} --data {written()} {options}").refusal
    assert not Path("mtloop.db").exists()


def test_translate_offers_terms_and_matches(command, write):
    write("tm.tsv", ["valve\tVentil"])
    aids = f"translate --system {named()} --glossary tm.tsv --memory tm.tsv"
    [response] = mtloop.translate(system := Learner(), "valves", glossary="tm.tsv", memory="tm.tsv")
    assert command(aids, stdin="valves\n").out == f"{response.text}\n"
    [(_, request)] = system.events
    assert (request.terms, [one.target for one in request.matches]) == ((VALVE,), ["Ventil"])
