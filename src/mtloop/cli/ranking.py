"""The command that ranks systems."""

import sys
from typing import Annotated, Any

from typer import Option

import mtloop
from mtloop.cli import options
from mtloop.cli.experiments import carry_out, with_shared_options
from mtloop.cli.output import say

_TAKE_SEVERAL = ("--outputs", "--reference")


class CompareCommand(options.Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The shell expands a pattern into several words, and each belongs to the option that they follow."""
        spelled: list[str] = []
        option, has_value = "", False
        for word in args:
            if word.startswith("--"):
                option, equals, _ = word.partition("=")
                has_value = bool(equals)
            else:
                spelled += [option] if has_value and option in _TAKE_SEVERAL else []
                has_value = True
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@with_shared_options
def compare(
    *,
    outputs: Annotated[
        list[str] | None,
        Option(metavar="FILE_OR_GLOB", help="Translations, one a line, named after their files. Repeatable."),
    ] = None,
    systems: Annotated[
        list[str] | None, Option("--system", metavar="SYSTEM", help="A live system (see `mtloop systems`). Repeatable.")
    ] = None,
    draft: options.MaybeDraft = None,
    editor: Annotated[
        str,
        Option(
            "--editor",
            metavar="EDITOR",
            help="For interactive systems: the best on a slice of segments, post-editing, or see `mtloop editors`.",
        ),
    ] = "best",
    rounds: Annotated[str | None, Option(metavar="N|all", help="With --editor: revisions before it finishes.")] = None,
    cost: options.Cost = "seconds",
    ter: Annotated[options.TerName | None, Option(help="Show TER, by this library. --metric ter shows it too.")] = None,
    baseline: Annotated[str | None, Option(metavar="SYSTEM", help="Also test the others against it.")] = None,
    **shared: Any,
) -> None:
    """Rank files of outputs and live systems by the time that a person would need with each."""
    if sys.stderr.isatty():  # importing takes a second
        say("Reading the texts and loading the systems…" if systems else "Reading the texts…")
    shared |= {"draft": draft, "editor": editor, "rounds": rounds, "cost": cost, "ter": ter, "baseline": baseline}
    carry_out(mtloop.compare, outputs=outputs, systems=systems or (), **shared)
