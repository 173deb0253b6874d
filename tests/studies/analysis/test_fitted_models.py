"""A study is enough to fit both an editor and a model of effort."""

import pytest
from support.studying import INTERACTIVE, Script


@pytest.mark.also_on_postgresql
def test_seconds_and_habits_come_from_a_study(links, command):
    (link,) = links([INTERACTIVE], segments=12)
    person = Script(link)
    while person.to_editor()["kind"] != "done":
        letters = person.state["position"]
        person.write(f"{person.state['first']} {'x' * letters}", 4000 + 500 * letters)
    pilot, rival, _ = command("effort fit --run 1 --json").rows
    assert pilot["error"] < rival["error"]  # twelve times only adjust the shipped rates
    fitted = command("effort fit --run 1 --fresh --json").json
    rates = fitted["model"]["seconds_per"]
    assert rates["typed_character"] + rates["typed_word"] / 5 == pytest.approx(0.5, abs=0.03)
    assert fitted["rows"][0]["error"] < 0.2 < fitted["rows"][1]["error"]
    assert "No seconds are predicted" in command("report --effort effort.json").out
    assert command("editors fit --run 1 --json").rows == [
        {"pairs": ["en-de"], "people": ["P01"], "dialogues": 12, "steps": 12}
    ]
    checked = command("editors check --run 1 --editor human-like:model=editor.json --json").json
    assert (checked["rows"][0]["cost_distance"], "caveat" in checked["settings"]) == (0, False)
