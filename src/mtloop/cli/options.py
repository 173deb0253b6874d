"""Options that several commands share, and what every command checks before it runs."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option
from typer.core import TyperCommand

from mtloop.harness.core.errors import InputError
from mtloop.harness.store.address import concealed

TerName = Literal["sacrebleu", "pyter3"]

_SYSTEM = "KIND, KIND:key=value,… or FILE.py:Class (see `mtloop systems`)."

System = Annotated[str, Option("--system", metavar="SYSTEM", help=_SYSTEM)]
Systems = Annotated[list[str], Option("--system", metavar="SYSTEM", help=f"{_SYSTEM} Repeat it for each system.")]
Source = Annotated[Path, Option(metavar="FILE", help="Source sentences, one a line, plain or .gz.")]
Reference = Annotated[Path, Option(metavar="FILE", help="Their human translations or post-edits.")]
Draft = Annotated[Path, Option(metavar="FILE", help="Their machine translations.")]
MaybeDraft = Annotated[Path | None, Option(metavar="FILE", help="Their machine translations, for post-editors.")]
MaybeSource = Annotated[Path | None, Option(metavar="FILE", help="Source sentences, one a line, plain or .gz.")]
MaybeReference = Annotated[Path | None, Option(metavar="FILE", help="Their human translations or post-edits.")]
_REFERENCES = "Their human translations or post-edits. Repeat it for further ones, which count in BLEU, chrF and TER."
References = Annotated[list[Path], Option(metavar="FILE", help=_REFERENCES)]
MaybeReferences = Annotated[list[Path] | None, Option(metavar="FILE", help=_REFERENCES)]
Data = Annotated[
    str | None,
    Option(metavar="NAME_OR_FILE", help="In place of those: a table, TMX, XLIFF or WMT file, or a set such as wmt14."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="The data's column for source, reference, draft, document or terms."),
]
Glossary = Annotated[
    str | None, Option(metavar="FILE", help="A table or TBX file: systems are offered the terms that a source holds.")
]
Memory = Annotated[
    str | None,
    Option(metavar="FILE", help="A translation memory, in any format of --data: systems are offered its best matches."),
]
Context = Annotated[int, Option(metavar="N", help="Offer the document's N earlier segments, as they were accepted.")]
Learn = Annotated[
    bool, Option("--learn", help="Go in order. Each accepted segment joins the memory, and systems may learn from it.")
]
Pair = Annotated[str, Option(metavar="XX-YY", help="Source and target language, such as en-de or en-pt-BR.")]
Tokenized = Annotated[bool, Option("--tokenized", help="The text is tokenized: words are split at spaces.")]
Tags = Annotated[
    Literal["drop", "keep"], Option(help="keep turns inline codes into placeholders, which count as one word each.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="Of the text that is read.")]
Limit = Annotated[int | None, Option(metavar="N", help="Use only the first N lines.")]
Seed = Annotated[int, Option(metavar="N", help="Of every random draw.")]
Batch = Annotated[int, Option(metavar="N", help="Run N dialogues in lockstep: faster, but with no latency.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Share the work among N processes: the same results, but no latency.")
]
Ray = Annotated[str | None, Option(metavar="HOST:PORT|auto", help="Run the workers on this Ray cluster.")]
Precision = Annotated[
    Literal["fp32", "bf16", "int8"], Option(help="Of every built-in system. int8 is the fast one on a CPU.")
]
Shortlist = Annotated[
    str | None,
    Option(metavar="shipped|FILE", help="Faster still: write only the source's tokens and those common in this text."),
]
COSTS = "paper, imtlab, ksmr, seconds (a forecast of time), or your own FILE.py:function."
Cost = Annotated[str, Option(metavar="NAME", help=f"How edits are counted: {COSTS}")]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", metavar="METRIC", help="Also score with bertscore, comet, or your FILE.py:Class. Repeatable."),
]
Effort = Annotated[Path | None, Option(metavar="FILE", help="Forecast by these rates, from `mtloop effort fit`.")]
Latency = Annotated[
    float | None, Option(metavar="SECONDS", help="For --cost seconds: each request's wait, in place of those measured.")
]
Ter = Annotated[TerName, Option(help="The library that counts TER's edits.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Ignore letter case in TER.")]
Baseline = Annotated[str | None, Option(metavar="SYSTEM", help="Test the others against it; by default the first.")]
Pool = Annotated[
    list[str] | None,
    Option(metavar="NAME=A,B", help="Report these conditions of people's work as one. A may be a pattern, such as m*."),
]
Cap = Annotated[
    str | None,
    Option(metavar="LIMIT", help="Cut people's longer times to this: 10m a segment, 30s/word, or 5x the usual."),
]
Exclude = Annotated[str | None, Option(metavar="LIMIT", help="Leave out people's longer times. LIMIT is as for --cap.")]
Database = Annotated[
    str, Option(metavar="PATH_OR_URL", callback=concealed, help="The runs' SQLite file, or a postgresql:// URL.")
]
Resume = Annotated[bool, Option("--resume", help="Go on with the interrupted work that had these settings.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would use the last of two files, and the result would pass for that of both."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and option.metavar in ("FILE", "NAME_OR_FILE"):
                raise InputError(f"{option.opts[0]} takes one file, and was given {count}: leave out the others.")
        return super().parse_args(ctx, args)
