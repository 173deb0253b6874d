"""The chart of a study's plan."""

from collections.abc import Sequence

from mtloop.dashboards.charts.palette import COLOURS, NEUTRAL, SHAPES
from mtloop.dashboards.charts.vega import Chart, Spec, layered, quantity
from mtloop.studies.planning.plan import ENOUGH, PlanRow, effect_phrase, grid_of


def power_chart(rows: Sequence[PlanRow]) -> Chart:
    """Power by participants, with a line for each number of segments, and a mark for the design asked about."""
    asked, grid = rows[0], grid_of(rows)
    points = [{**row, "label": f"{row['segments']} segments"} for row in grid]
    labels = list(dict.fromkeys(point["label"] for point in points))
    counts = sorted({row["participants"] for row in grid})
    ends = min(counts[0], asked["participants"]) / 1.1, max(counts[-1], asked["participants"]) * 1.1
    x = quantity("participants", "Participants") | {"scale": {"type": "log", "domain": ends, "nice": False}}
    x["axis"] = {
        "values": counts if counts[0] <= asked["participants"] <= counts[-1] else [*counts, asked["participants"]]
    }
    y = quantity("power", f"Power to detect {effect_phrase(asked['effect'])}")
    y |= {"scale": {"domain": [0, 1]}, "axis": {"format": "%"}}

    def by_segments(looks: Sequence[str]) -> Spec:
        scale = {"domain": labels, "range": looks[: len(labels)]}
        return {"field": "label", "type": "nominal", "scale": scale, "legend": {"title": "Per person"}}

    def layer(values: Sequence[object], mark: Spec, **encoding: Spec) -> Spec:
        return {"data": {"values": values}, "mark": mark, "encoding": {"x": x, "y": y, **encoding}}

    colour, dots = by_segments(COLOURS), {"type": "point", "filled": True, "opacity": 1}
    aim = [{"participants": end, "power": ENOUGH} for end in ends]
    spread = [{**asked, "power": power} for power in asked["power_range"] or ()]
    words = f"Asked: {asked['participants']:,} × {asked['segments']:,} segments{', with its range' * bool(spread)}"
    layers = [
        layer(aim, {"type": "line", "strokeDash": [5, 4], "color": NEUTRAL, "strokeWidth": 1.5}),
        layer(points, {"type": "line"}, color=colour),
        layer(points, dots | {"size": 50}, color=colour, shape=by_segments(SHAPES)),
        *([layer(spread, {"type": "line", "color": "black", "strokeWidth": 1.5})] if spread else []),
        layer([asked], {"type": "point", "size": 170, "opacity": 1}, stroke=_named(words)),
    ]
    padding = {"left": 5, "top": 5, "bottom": 5, "right": 20}  # a browser's font may be wider than Vega reckons
    return Chart("power", "Power by participants and segments", layered(layers) | {"padding": padding})


def _named(words: str) -> Spec:
    return {"datum": words, "scale": {"range": ["black"]}, "legend": {"orient": "bottom", "labelLimit": 0}}
