"""Charts as Vega-Lite specifications: the forms that they take, and their SVG and PDF."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from textwrap import wrap
from typing import Any, Literal

import vl_convert

from mtloop.dashboards.charts.palette import COLOURS, NEUTRAL, Palette
from mtloop.harness.core.fields import Json

Spec = dict[str, Any]

# Vega cuts off the text that does not fit, so it is wrapped, at so many characters, for the narrowest chart.
_TITLE_WIDTH, _LABEL_WIDTH, _LEGEND_WIDTH = 32, 24, 48
_RANKED_WIDTH = 48
_LEGEND_SYMBOL = 6  # its width, with the gaps
_LINE_PIXELS = 17


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    spec: Spec


def quantity(field: str, title: str, zero: bool = True) -> Spec:
    return {"field": field, "type": "quantitative", "title": wrap(title, _TITLE_WIDTH), "scale": {"zero": zero}}


def category(field: str, title: str | None, rows: Sequence[Json], width: int = _LABEL_WIDTH) -> Spec:
    """In the order of the rows."""
    order = list(dict.fromkeys(row[field] for row in rows))
    axis: Spec = {"labelAngle": 0, "labelFlush": False, "labelOverlap": "greedy"}
    if title is None:  # names, down the side
        axis |= {"labelOverlap": False, "maxExtent": 300, **_wrapped(order, width)}
        axis["labelOffset"] = {"expr": _by_label(order, [-6 * (len(wrap(one, width)) - 1) for one in order])}
    titled = title and wrap(title, _TITLE_WIDTH + 10)
    return {"field": field, "type": "ordinal", "title": titled, "scale": {"domain": order}, "axis": axis}


def lines(rows: Sequence[Json], x: Spec, y: Spec, palette: Palette, every: int = 1) -> list[Spec]:
    """Layers, with a line for each label through its rows in their order, and a point on `every` so many."""
    known = [row | {"order": number} for number, row in enumerate(rows) if row[y["field"]] is not None]
    looks = _looks(known, palette)
    place = {"x": x, "y": y, "tooltip": _tooltip(x, y)}
    path = {"order": {"field": "order", "type": "quantitative"}, "color": looks["color"]}
    dots = {"type": "point", "filled": True, "size": 70, "opacity": 1}
    return [
        {"data": {"values": known}, "mark": "line", "encoding": place | path},
        {"data": {"values": known[::every]}, "mark": dots, "encoding": place | looks},
    ]


def intervals(rows: Sequence[Json], axis: str, palette: Palette, zero: bool = False) -> list[Spec]:
    """Layers, for rows with a label, a value, and perhaps a low and a high."""
    x, y, looks = quantity("value", axis, zero), category("label", None, rows), _looks(rows, palette, legend=False)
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


def bars(rows: Sequence[Json], axis: str) -> list[Spec]:
    """Layers, for rows as `intervals` takes them, each with its value written out. That of a baseline is grey."""
    x, y = quantity("value", axis), category("label", None, rows)
    colour = {"condition": {"test": "datum.is_baseline", "value": COLOURS[-1]}, "value": COLOURS[4]}
    bar = {"x": x, "y": y, "color": colour, "tooltip": _tooltip(x)}
    span = {"x": x | {"field": "low"}, "x2": {"field": "high"}, "y": y}
    written = {"x": {"value": "width"}, "y": y, "text": {"field": "value", "type": "quantitative", "format": ",.0f"}}
    bounded = [row for row in rows if row.get("low") is not None]
    return [
        {"data": {"values": values}, "mark": mark, "encoding": encoding}
        for values, mark, encoding in (
            (list(rows), {"type": "bar", "height": {"band": 0.7}}, bar),
            (bounded, {"type": "rule", "strokeWidth": 1.5, "color": NEUTRAL}, span),
            (
                list(rows),
                {"type": "text", "align": "left", "dx": 8, "fontSize": 12, "fontWeight": "bold", "color": NEUTRAL},
                written,
            ),
        )
        if values
    ]


def ranking(rows: Sequence[Json], axis: str) -> Spec:
    """A line for each system. Colours take turns by cluster, whose number stands at the right."""
    x, y = quantity("value", axis, zero=False), category("label", None, rows, _RANKED_WIDTH)
    x["axis"] = {"tickCount": 6, "labelFlush": False}
    y["axis"] |= {"grid": True, "ticks": False, "labelPadding": 6, "maxExtent": 400}
    values = [row | {"colour": COLOURS[(row["cluster"] - 1) % 2]} for row in rows]
    data, looks = {"values": values}, {"y": y, "color": {"field": "colour", "type": "nominal", "scale": None}}
    bounded, span = [row for row in values if "low" in row], {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    dots = {"type": "point", "filled": True, "size": 70, "opacity": 1}
    layers = [{"data": {"values": bounded}, "mark": {"type": "rule", "strokeWidth": 2}, "encoding": span | looks}]
    layers = [
        *layers[: len(bounded)],
        {"data": data, "mark": dots, "encoding": {"x": x, "tooltip": _tooltip(x)} | looks},
    ]
    if any(row["cluster"] > 1 for row in rows):
        beside = {"type": "text", "x": "width", "dx": 26, "fontSize": 11}
        layers.append({"data": data, "mark": beside, "encoding": looks | {"text": {"field": "cluster"}}})
        layers.append({"data": {"values": [{}]}, "mark": beside | {"y": -8, "text": "Cluster", "color": NEUTRAL}})
    tallest = max(len(wrap(row["label"], _RANKED_WIDTH)) for row in rows)
    spare = min(max(len(row["label"]) for row in rows), _RANKED_WIDTH)  # pixels, as a viewer's font may be wider
    padding = {"left": spare, "top": 5, "right": 5, "bottom": 5}
    return {"layer": layers, "height": 90 + (13 * tallest + 5) * len(rows), "padding": padding}


def mark_at(value: float, words: str, axis: str) -> list[Spec]:
    """Layers: a dashed upright line, with words above it."""
    inward = {"expr": "scale('x', datum.value) > width / 2 ? 'right' : 'left'"}
    shared = {
        "data": {"values": [{"value": value}]},
        "encoding": {"x": quantity("value", axis)},
    }
    return [
        shared | {"mark": {"type": "rule", "strokeDash": [5, 4], "color": NEUTRAL, "strokeWidth": 1.5}},
        shared | {"mark": {"type": "text", "text": words, "y": -8, "color": NEUTRAL, "fontSize": 12, "align": inward}},
    ]


def layered(layers: Sequence[Spec], names: Sequence[str] | None = None) -> Spec:
    """`names` are the labels of the upright axis, if any. The height leaves room for them, or for the legend."""
    if names is not None:
        tallest = max((len(wrap(name, _LABEL_WIDTH)) for name in names), default=1)
        return {"layer": list(layers), "height": 110 + _LINE_PIXELS * (tallest + 1) * len(names)}
    labels = {row["label"]: None for layer in layers for row in layer["data"]["values"] if "label" in row}
    lines = ceil(sum(len(wrap(label, _LEGEND_WIDTH)) for label in labels) / _legend_columns(list(labels)))
    return {"layer": list(layers), "height": 330 + (_LINE_PIXELS + 4) * lines}


def _looks(rows: Sequence[Json], palette: Palette, legend: bool = True) -> Spec:
    """The colour and shape of marks whose rows have a label."""
    labels = list(dict.fromkeys(row["label"] for row in rows))
    shown = {"title": None, "orient": "bottom", "columns": _legend_columns(labels), "symbolLimit": 0}
    shown |= _wrapped(labels, _LEGEND_WIDTH)
    return {
        channel: {
            "field": "label",
            "type": "nominal",
            "scale": {"domain": labels, "range": [palette.look(label)[place] for label in labels]},
            "legend": shown if legend else None,
        }
        for place, channel in enumerate(("color", "shape"))
    }


def _legend_columns(labels: Sequence[str]) -> int:
    return max(1, (_LEGEND_WIDTH + _LEGEND_SYMBOL) // (max(map(len, labels), default=0) + _LEGEND_SYMBOL))


def _wrapped(labels: Sequence[str], width: int) -> Spec:
    return {"labelLimit": 0, "labelExpr": _by_label(labels, [wrap(label, width) for label in labels])}


def _by_label(labels: Sequence[str], values: Sequence[object]) -> str:
    """An expression of Vega's that looks up a label's value. As JSON, a user's text stays text in it."""
    return f"{json.dumps(values)}[indexof({json.dumps(labels)}, datum.value)]"


def _tooltip(*channels: Spec) -> list[Spec]:
    told = [{"field": one["field"], "type": one["type"], "title": " ".join(one["title"])} for one in channels]
    rounded = [one | {"format": ",.4~r"} if one["type"] == "quantitative" else one for one in told]
    return [{"field": "label", "title": "System"}, *rounded]


FORMATS: tuple[Literal["svg", "pdf"], ...] = ("svg", "pdf")


def drawn(chart: Chart, form: Literal["svg", "pdf"]) -> bytes:
    """With no title, as a paper gives each figure its caption."""
    spec = chart.spec | {"width": 460, "height": chart.spec["height"] - 70, "config": {"view": {"stroke": None}}}
    return vl_convert.vegalite_to_svg(spec).encode() if form == "svg" else vl_convert.vegalite_to_pdf(spec)
