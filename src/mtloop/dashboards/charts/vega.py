"""Charts as Vega-Lite specifications: the forms that they take, and their SVG and PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import vl_convert

from mtloop.dashboards.charts.palette import NEUTRAL, Palette
from mtloop.harness.core.fields import Json

Spec = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    spec: Spec


def quantity(field: str, title: str, zero: bool = True) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": {"zero": zero}}


def category(field: str, title: str | None, rows: Sequence[Json]) -> Spec:
    """In the order of the rows."""
    order = list(dict.fromkeys(row[field] for row in rows))
    axis = {
        "labelAngle": 0,
        "labelFlush": False,
        "labelLimit": 300,
        "labelOverlap": False if title is None else "greedy",
    }
    return {"field": field, "type": "ordinal", "title": title, "scale": {"domain": order}, "axis": axis}


def lines(rows: Sequence[Json], x: Spec, y: Spec, palette: Palette, every: int = 1) -> list[Spec]:
    """Layers, with a line for each label through its rows in their order, and a point on `every` so many."""
    known = [row | {"order": number} for number, row in enumerate(rows) if row[y["field"]] is not None]
    looks = palette.encoding(known)
    place = {"x": x, "y": y, "tooltip": _tooltip(x, y)}
    path = {"order": {"field": "order", "type": "quantitative"}, "color": looks["color"]}
    path |= {"detail": {"field": "series"}} if known and "series" in known[0] else {}
    dots = {"type": "point", "filled": True, "size": 70, "opacity": 1}
    return [
        {"data": {"values": known}, "mark": "line", "encoding": place | path},
        {"data": {"values": known[::every]}, "mark": dots, "encoding": place | looks},
    ]


def intervals(rows: Sequence[Json], axis: str, palette: Palette, zero: bool = False) -> list[Spec]:
    """Layers, for rows with a label, a value, and perhaps a low and a high."""
    x, y, looks = quantity("value", axis, zero), category("label", None, rows), palette.encoding(rows, legend=False)
    bounded = {"values": [row for row in rows if row.get("low") is not None]}
    span = {"x": x | {"field": "low"}, "x2": {"field": "high"}, "y": y, "color": looks["color"]}
    dots = {"type": "point", "filled": True, "size": 130, "opacity": 1}
    return [
        *(
            [{"data": bounded, "mark": {"type": "rule", "strokeWidth": 3}, "encoding": span}]
            if bounded["values"]
            else []
        ),
        {"data": {"values": list(rows)}, "mark": dots, "encoding": {"x": x, "y": y, "tooltip": _tooltip(x), **looks}},
    ]


def mark_at(value: float, words: str, axis: str) -> list[Spec]:
    """Layers: a dashed upright line, with words above it."""
    shared = {
        "data": {"values": [{"value": value}]},
        "encoding": {"x": {"field": "value", "type": "quantitative", "title": axis}},
    }
    return [
        shared | {"mark": {"type": "rule", "strokeDash": [5, 4], "color": NEUTRAL, "strokeWidth": 1.5}},
        shared | {"mark": {"type": "text", "text": words, "y": -8, "color": NEUTRAL, "fontSize": 12}},
    ]


def layered(layers: Sequence[Spec], rows: int | None = None) -> Spec:
    """`rows` is the number of labels on the upright axis, if it has labels."""
    return {"layer": list(layers), "height": 340 if rows is None else 90 + 34 * rows}


def _tooltip(*channels: Spec) -> list[Spec]:
    told = [{key: one[key] for key in ("field", "type", "title")} for one in channels]
    rounded = [one | {"format": ",.4~r"} if one["type"] == "quantitative" else one for one in told]
    return [{"field": "label", "title": "System"}, *rounded]


FORMATS: tuple[Literal["svg", "pdf"], ...] = ("svg", "pdf")


def drawn(chart: Chart, form: Literal["svg", "pdf"]) -> bytes:
    """With no title, as a paper gives each figure its caption."""
    spec = chart.spec | {"width": 460, "height": chart.spec["height"] - 70, "config": {"view": {"stroke": None}}}
    return vl_convert.vegalite_to_svg(spec).encode() if form == "svg" else vl_convert.vegalite_to_pdf(spec)
