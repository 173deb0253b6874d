"""Editors beside people, and what a report shows of its editor and of predicted effort."""

from mtloop.harness.reports.tables import Column, Row, Table, number, p_value, text, with_interval

_EDITOR = text("Editor", "editor")
_TRAITS = ("cost", "blanks", "place", "finishing")


def check_tables(checked: Row) -> list[Table]:
    settings, rows = checked["settings"], checked["rows"]
    distances = [
        column
        for name in _TRAITS
        for column in (*with_interval(name.title(), f"{name}_distance", 2), p_value(f"{name}_distance"))
    ]
    means = [column for name in _TRAITS if name != "place" for column in with_interval(name.title(), name, 2)]
    title = f"Run {checked['run']}: distance from {', '.join(settings['people'])}, {rows[0]['steps']:,} steps"
    return [
        Table(f"{title}, {settings['cost']} cost", [_EDITOR, *distances], [rows[:-1]]),
        Table("Means per step", [_EDITOR, *means], [rows]),
    ]


def check_notes(checked: Row) -> list[str]:
    settings = checked["settings"]
    left_out = settings["steps_left_out"]
    return [
        "Lower is closer. Place runs from 0, the same words changed, to 1, none of the same.",
        "Finishing is how often only one of the two ends the dialogue.",
        "p is against the oracle: paired by segment, with Holm's correction.",
        f"{left_out:,} steps are left out, as the log lacks the text that the person saw." if left_out else "",
        settings.get("caveat", ""),
    ]


def further_columns() -> list[Column]:
    """Each is shown only where the rows have it."""
    return [*with_interval("Predicted s", "predicted_seconds", 1), number("WSR", "wsr", 3), number("KSMR", "ksmr", 3)]


def further_notes(settings: Row, rows: list[Row]) -> list[str]:
    editor = settings.get("editor_provenance", {})
    notes = [
        f"The editor was fitted to logs. {editor['caveat']}" if "caveat" in editor else "",
        "WSR is word strokes per word." if "wsr" in rows[0] else "",
        "KSMR is keys and mouse actions per character, as the prefix protocol counts them."
        if "ksmr" in rows[0]
        else "",
    ]
    if not (effort := settings.get("effort")):
        return notes
    if "predicted_seconds" not in rows[0]:
        return [*notes, "No seconds are predicted for this kind of run."]
    unseen = "" if effort["fitted_on"].get("requests") else ", and reading each new response"
    return [
        *notes,
        f"Predicted s is not measured: typical seconds per segment, by a model of {effort['fitted_on'].get('name')}.",
        f"It leaves out waiting for the system, breaks{unseen}. Its interval leaves out the model's own error.",
    ]
