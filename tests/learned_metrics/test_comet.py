"""What needs no COMET. tests/benchmarks/learned_metrics.py runs the real library."""


def test_a_missing_environment_is_named_with_its_command_before_any_work(command, write):
    files = f"--source {write('s', ['a'])} --reference {write('r', ['b'])}"
    outcome = command(f"simulate --system outputs:file=r {files} --metric comet:environment=nowhere")
    assert "run `mtloop comet install nowhere`" in outcome.refusal


def test_no_environment_is_built_among_other_files(command, write):
    write("mine.txt", ["mine"])
    assert "holds other files" in command("comet install .").refusal
