"""JSON objects whose keys are read and written as typed fields."""

from collections.abc import Mapping
from typing import Any, Self

Json = dict[str, Any]  # an object on its way into the store or out to the user


class Fields:
    """A subclass annotates its keys. A value in the class is the default for a key that an object lacks.

    Unlike a dataclass, it keeps exactly the keys that it was given, in their order. So what an earlier release
    stored comes back unchanged, and `--json` shows no key that does not apply.
    """

    @classmethod
    def of(cls, json: Mapping[str, Any]) -> Self:
        made = cls()
        vars(made).update(json)
        return made

    @property
    def json(self) -> Json:
        return dict(vars(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fields) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"
