"""The command that sets up COMET."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from mtloop.cli.options import Command
from mtloop.cli.output import print_notes

comet_app = Typer(help="Set up COMET, for --metric comet.", rich_markup_mode=None)


@comet_app.command(cls=Command)
def install(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="By default $MTLOOP_COMET, or else in the user's cache.")
    ] = None,
) -> None:
    """Build an environment with COMET in it. This takes minutes, and needs pip."""
    from mtloop.learned_metrics.environment import CometEnvironment

    environment = CometEnvironment(folder)
    environment.build()
    option = f":environment={environment.folder}" if folder else ""
    print_notes(f"COMET {environment.release} is ready: use --metric comet{option}.")
