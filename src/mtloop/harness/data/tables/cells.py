"""The text of a spreadsheet's cell, which may have been stored as a number or a date."""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any


def shown(cell: Any) -> str:
    """Dates are in ISO form, as their look depends on the reader's country."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"(_x000D_|\r)\n?", "\n", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, datetime | time):
        return str(value) if value.second else str(value).removesuffix(":00")
    return str(value)


def _number(value: Decimal, form: str) -> str:
    if not (found := re.fullmatch(r"(#,##)?(0{1,30})(?:\.(0{1,30}))?(%?)", form)):
        return f"{value:f}"
    grouped, whole, decimals, percent = found.groups("")
    step = Decimal(1).scaleb(-len(decimals))
    value = (value * (100 if percent else 1)).quantize(step, context=Context(400, ROUND_HALF_UP))
    width = len(whole) + len(decimals) + bool(decimals)
    return f"{value:0{width}{',' if grouped else ''}f}{percent}"
