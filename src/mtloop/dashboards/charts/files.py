"""Charts as SVG and PDF, drawn without a browser."""

from typing import Literal

import vl_convert

from mtloop.dashboards.charts.forms import Chart

FORMATS: tuple[Literal["svg", "pdf"], ...] = ("svg", "pdf")


def drawn(chart: Chart, form: Literal["svg", "pdf"]) -> bytes:
    """With no title, as a paper gives each figure its caption."""
    spec = chart.spec | {"width": 460, "height": chart.spec["height"] - 70, "config": {"view": {"stroke": None}}}
    return vl_convert.vegalite_to_svg(spec).encode() if form == "svg" else vl_convert.vegalite_to_pdf(spec)
