from itertools import count

from mtloop.harness.core import progress


def test_a_long_stage_leaves_a_few_lines_in_a_log_and_a_short_one_none(monkeypatch, caplog):
    caplog.set_level("INFO", "mtloop")
    monkeypatch.setattr(progress, "monotonic", count(step=4).__next__)
    for label, total, shown in [("Short", 2, True), ("Long", 20, True), ("Hidden", 20, False)]:
        with progress.progress_bar(label, 1000 * total, shown=shown) as advance:
            for steps in [1000] * total + [0] * (total > 2):
                advance(steps)
    assert caplog.messages == [
        "Long: 3,000 of 20,000 after 0:12",
        "Long: 11,000 of 20,000 after 0:44",
        "Long: 19,000 of 20,000 after 1:16",
        "Long: 20,000 of 20,000 after 1:20",
    ]


def test_a_command_names_each_stage_on_standard_error(monkeypatch, command, write):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    write("a", ["one", "two"])
    said = command("simulate --system outputs:file=a --system outputs:file=./a --source a --reference a").err
    assert list(dict.fromkeys(line.partition(":")[0] for line in said.splitlines())) == [
        *("Run 1", "Scoring", "Intervals", "Testing")
    ]
