"""The three experiments. Their settings are the options of the commands of the same names."""

from typing import Any

from mtloop.api.planning import plan
from mtloop.api.resending import replay_templates
from mtloop.harness.data.testset import Text
from mtloop.harness.plugins.systems import Systems
from mtloop.harness.reports.report import Report


def constraints(systems: Systems, source: Text | None = None, reference: Text | None = None, **settings: Any) -> Report:
    """One round, with 0 to 5 random stretches of the reference kept."""
    return plan("constraints", systems, source, reference, **settings).carry_out()


def simulate(systems: Systems, source: Text | None = None, reference: Text | None = None, **settings: Any) -> Report:
    """Whole dialogues with a simulated editor, who ends with the reference."""
    return plan("simulate", systems, source, reference, **settings).carry_out()


def replay(
    systems: Systems,
    source: Text | None = None,
    reference: Text | None = None,
    *,
    draft: Text | None = None,
    from_run: int | str | None = None,
    **settings: Any,
) -> Report:
    """One round, from real drafts and their post-edits, or from the templates that people made in `from_run`."""
    if from_run is not None:
        return replay_templates(systems, from_run, source=source, reference=reference, draft=draft, **settings)
    return plan("replay", systems, source, reference, draft=draft, **settings).carry_out()
