"""The command that builds fairseq's environment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from mtloop.cli.options import Command
from mtloop.cli.output import print_notes

app = Typer(help="Set up real fairseq, for the kind fairseq.", rich_markup_mode=None)


@app.command(cls=Command)
def install(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="By default $MTLOOP_FAIRSEQ, or else in the user's cache.")
    ] = None,
) -> None:
    """Build an environment with fairseq in it. This takes minutes, and needs pip and a C++ compiler."""
    from mtloop.systems.adapters.fairseq import environment

    folder = folder.expanduser().absolute() if folder else environment.default_folder()
    environment.build(folder)
    system = "fairseq:model=CHECKPOINT" + ("" if folder == environment.default_folder() else f",environment={folder}")
    print_notes(
        f"fairseq {environment.RELEASE} is ready: use --system {system}.",
        f"Its own commands are there too, such as {environment.program(folder, 'fairseq-train')}.",
    )
