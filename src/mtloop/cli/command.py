"""What every command checks before it runs."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from mtloop.harness.errors import InputError


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would use the last of two references, and the score would pass for one against both."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and option.metavar in ("FILE", "NAME_OR_FILE"):
                raise InputError(f"{option.opts[0]} takes one file, and was given {count}: leave out the others.")
        return super().parse_args(ctx, args)
