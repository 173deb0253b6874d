"""The command line. Commands import what they need when they run, so that --help answers at once."""

import gc
import logging
import sys
from typing import Annotated

import typer

from mtloop.cli import (
    checks,
    data,
    editors,
    effort,
    experiments,
    imports,
    metrics,
    ranking,
    reports,
    studies,
    systems,
    training,
)
from mtloop.cli.options import Command
from mtloop.cli.output import MessageHandler, say
from mtloop.harness.core.errors import InputError, is_disk_full

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command(cls=ranking.CompareCommand)(ranking.compare)
for command in (
    experiments.demo,
    experiments.constraints,
    experiments.simulate,
    experiments.replay,
    experiments.complete,
    systems.translate,
    experiments.run,
    systems.serve,
    reports.score,
    reports.runs,
    reports.report,
    reports.export,
    reports.dashboard,
    training.train,
    experiments.bench,
):
    app.command(cls=Command)(command)
effort.app.command(cls=Command)(checks.check)
app.add_typer(systems.app, name="systems")
app.add_typer(editors.app, name="editors")
app.add_typer(effort.app, name="effort")
app.add_typer(data.app, name="data")
app.add_typer(studies.app, name="study")
app.add_typer(imports.app, name="import")
app.add_typer(systems.fairseq_app, name="fairseq")
app.add_typer(metrics.comet_app, name="comet")


@app.callback(invoke_without_command=True)
def _top(context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print it.")] = False) -> None:
    """Measure how much human work a translation system saves, and how long it keeps the human waiting.

    Start with: mtloop demo, or rank your own files with mtloop compare
    """
    if version:
        from importlib import metadata

        print(f"mtloop {metadata.version('mtloop')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: list[str]) -> int:
    """Returns the exit status: 2 for bad input, 130 after Ctrl-C."""
    log, handler = logging.getLogger("mtloop"), MessageHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        return int(app(arguments, prog_name="mtloop", standalone_mode=False) or 0)
    except InputError as error:
        say(f"Error: {error}")
    except OSError as error:  # any library may be the first to meet a full disk
        if not is_disk_full(error):
            raise
        say(f"Error: Cannot write {error.filename or 'a file'} ({error.strerror}): free some space, and try again.")
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "mtloop")
        message = " ".join(error.format_message().replace("Value error, ", "").split()).rstrip(".")
        say(f"Error: {message}: see `{command} --help`.")
    finally:
        log.removeHandler(handler)
    return 2


def main() -> None:
    gc.set_threshold(20_000, 10, 100)  # dialogues are many small objects with no cycles, which it would keep walking
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # a failed download gets our one sentence
    sys.exit(run(sys.argv[1:]))
