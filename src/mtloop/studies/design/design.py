"""A study's design: the keys of a study file, and their limits. It is stored as the settings of its run."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from mtloop.harness.core.completion import MAX_ALTERNATIVES, MAX_NEXT_WORDS
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.config import Checked
from mtloop.harness.experiments.settings import Computing

MAX_PARTICIPANTS = 1000
MAX_SEGMENTS = 5000
MAX_CONDITIONS = 20
MAX_DOCUMENT_SEGMENTS = 500
MAX_SEGMENT_CHARACTERS = 5000
MAX_ANSWER_CHARACTERS = 2000

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_SEGMENT_CHARACTERS)]
Moment = Literal["before", "block", "end"]


def site_address(url: str) -> str:
    if not url.startswith(("http://", "https://")) or not url.partition("://")[2].strip("/") or set(url) & set(" ?#"):
        raise ValueError("it must be an address such as https://study.example.org")
    return url.rstrip("/")


class TextFiles(Checked):
    source: str | None = None
    reference: str | None = None
    draft: str | None = None
    data: str | None = None  # in place of those three
    columns: dict[str, str | int] = Field(default_factory=dict)
    encoding: str = "utf-8"
    block_size: int | None = Field(default=None, ge=1, strict=True)  # by default a document, or the text, is a block
    show: Literal["segment", "document"] = "segment"  # a document is a block on one screen, with a way back

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.source or self.reference or self.draft) if self.data else (self.columns or not self.source):
            raise ValueError("give source, with reference and draft if you have them, or else data and its columns")
        return self

    @property
    def name(self) -> str:
        return self.data or self.source or ""


class Condition(Checked):
    name: Name
    task: Literal["scratch", "post-edit", "interactive", "complete"]
    system: Sentence | None = None
    next_words: int | None = Field(default=None, ge=1, le=MAX_NEXT_WORDS, strict=True)  # of a suggestion
    alternatives: int | None = Field(default=None, ge=0, le=MAX_ALTERNATIVES, strict=True)
    glossary: Sentence | None = None  # a file, as is the next
    memory: Sentence | None = None
    learn: bool = Field(default=False, strict=True)  # from each person separately
    show_aids: bool = Field(default=True, strict=True)  # if not, only the system gets the terms and matches

    @property
    def has_aids(self) -> bool:
        return bool(self.glossary or self.memory or self.learn)

    @property
    def is_live(self) -> bool:
        """Whether its system is asked while people work."""
        return self.task in ("interactive", "complete") or self.learn

    @property
    def has_first_response(self) -> bool:
        return self.task in ("post-edit", "interactive")

    @model_validator(mode="after")
    def _system_fits_task(self) -> Self:
        if self.task == "scratch" and self.system:
            raise ValueError("translating from scratch takes no system")
        if self.task != "scratch" and not self.system:
            raise ValueError('this task needs a system, such as "bitiimt", or "draft" for the drafts of the texts')
        if self.task != "complete" and (self.next_words, self.alternatives) != (None, None):
            raise ValueError('next_words and alternatives need task = "complete"')
        if not self.show_aids and not self.has_aids:
            raise ValueError("show_aids = false needs a glossary, a memory or learn = true")
        return self


class Practice(Checked):
    source: Sentence
    draft: Sentence | None = None


class Question(Checked):
    id: Name
    when: Moment
    text: Sentence
    type: Literal["scale", "choice", "text"] = "scale"
    points: int = Field(default=5, ge=2, le=11, strict=True)
    low: str = ""
    high: str = ""
    choices: tuple[Name, ...] = Field(default=(), max_length=50)
    required: bool = True

    @model_validator(mode="after")
    def _choices_fit_type(self) -> Self:
        if self.type == "choice" and not 2 <= len(set(self.choices)) == len(self.choices):
            raise ValueError("a choice needs two or more different choices")
        if self.type != "choice" and self.choices:
            raise ValueError('choices need type = "choice"')
        return self

    def accepts(self, answer: int | str | None) -> bool:
        if answer is None:
            return not self.required
        if self.type == "scale":
            return isinstance(answer, int) and 1 <= answer <= self.points
        return answer in self.choices if self.type == "choice" else isinstance(answer, str) and bool(answer.strip())


class StudyFile(Computing):
    title: Name
    pair: str = "en-de"
    tags: Literal["drop", "keep"] = "drop"
    seed: int = Field(default=0, ge=0, lt=2**63, strict=True)
    participants: int = Field(ge=1, le=MAX_PARTICIPANTS, strict=True)
    url: Annotated[str, AfterValidator(site_address)] = "http://127.0.0.1:8000"
    consent: Prose
    instructions: Prose
    thanks: Prose = "Your work is saved. You may close this page."
    texts: tuple[TextFiles, ...] = Field(min_length=1)
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=MAX_CONDITIONS)
    practice: tuple[Practice, ...] = Field(default=(), max_length=100)
    questions: tuple[Question, ...] = Field(default=(), max_length=100)

    @field_validator("pair")
    @classmethod
    def _canonical_pair(cls, pair: str) -> str:
        return str(Pair.parse(pair))

    @property
    def keeps_tags(self) -> bool:
        return self.tags == "keep"

    def asked(self, when: str) -> list[Question]:
        return [question for question in self.questions if question.when == when]


class Original(Checked):
    """An XLIFF text whose tags are kept, so that translations can be written back into it."""

    path: str  # absolute
    sha256: str
    first: int  # the position of its first segment
    addresses: tuple[tuple[int, int], ...]  # of its segments, in the file


class Design(StudyFile):
    experiment: Literal["study"] = "study"
    source: str  # the study file
    systems: tuple[str, ...]  # the names of the conditions
    blocks: tuple[tuple[int, ...], ...]  # the positions of their segments
    documents: tuple[int, ...] = ()  # the blocks that are shown whole
    originals: tuple[Original, ...] = ()
