"""What PostgreSQL cannot hold, NUL in text and NaN in JSON, written so that it comes back as it was."""

import json
import re
from typing import Any

import sqlalchemy as sa

_MARK = "\ufdd0"  # a noncharacter, which Unicode keeps for such use
_ESCAPED = re.compile(f"{_MARK}([0{_MARK}])")
_NOT_FINITE = f"{_MARK}float"


class _Escaping(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(_MARK, _MARK * 2).replace("\0", f"{_MARK}0")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and _ESCAPED.sub(lambda found: "\0" if found[1] == "0" else _MARK, value)


AnyText = sa.Text().with_variant(_Escaping(), "postgresql")


def strict_json(value: object) -> str:
    try:
        return json.dumps(value, default=repr, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value, default=repr), parse_constant=lambda name: {_NOT_FINITE: name}))


def from_strict_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=lambda one: float(one[_NOT_FINITE]) if _NOT_FINITE in one else one)
