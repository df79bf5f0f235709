"""The task interface, on which the site, the API, uploads and the command line depend."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from os import PathLike
from typing import Any, NamedTuple

from scoring.errors import InvalidResponse, Refusal
from scoring.spaces import Space, load_space
from scoring.tasks.feedback import Feedback
from scoring.tasks.simulation import Simulator

type Value = float | int | bool | str | None
type Values = dict[str, Value]


@dataclass(frozen=True)
class Column:
    """One output value. `name` is also the attribute, the API field and the exported column."""

    name: str
    description: str
    type: type = float


@dataclass(frozen=True)
class Input:
    """The columns of an input file that hold one field of an `Answer`."""

    part: str  # The field: "prompts", "words", "solutions" or "person".
    names: tuple[str, ...]  # Accepted headers for a single column, such as "targets".
    prefix: str = ""  # The prefix of numbered columns: "target" for target1, target2...
    is_list: bool = False  # The single column holds several delimited words.
    required: bool = True
    question_patterns: tuple[str, ...] = ()  # Each captures the value from a question's text.


@dataclass(frozen=True)
class Answer:
    """An item, and the words that a participant typed for it."""

    prompts: Sequence[str]  # Targets, cues or the object. The DAT has none.
    words: Sequence[str]  # As typed. An empty box is an empty string.
    solutions: Sequence[str] = ()  # The answer key, if the task has one.
    n: int | None = None  # The number of words requested, if known.
    person: str = ""  # Groups a sample's answers for `Task.summarise_sample`.
    has_separate_entries: bool = False  # Each of `words` was entered on its own, as one idea.

    def __post_init__(self) -> None:
        # A bare string would be scored character by character.
        for part in (self.prompts, self.words, self.solutions):
            if isinstance(part, str) or not all(isinstance(word, str) for word in part):
                raise InvalidResponse('Give words as a list of strings, with "" for a blank.')


@dataclass(frozen=True)
class Result:
    """The scores of one answer. An undefined score is None; `problem` explains an unscored one."""

    values: Values  # One entry per `Task.columns`.
    problem: str = ""
    words: Sequence[Values] = ()  # `Task.word_columns` for each word, in input order.


class Rubric(NamedTuple):
    """The text that blind raters see, in English. The site translates all but `title`."""

    title: str
    is_per_word: bool  # Each word or idea is rated separately, not the response as a whole.
    prompt_label: str
    question: str
    scale: tuple[str, ...]  # The labels of ratings 0 to 5.


def _accept_space_name(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `method`, whose second argument is a space, so that it also takes a space's name."""

    @wraps(method)
    def call(task: Task, *args: Any, **options: Any) -> Any:
        if isinstance(options.get("space"), str | PathLike):
            options["space"] = load_space(options["space"])
        elif len(args) > 1 and isinstance(args[1], str | PathLike):
            args = (args[0], load_space(args[1]), *args[2:])
        return method(task, *args, **options)

    return call


class Task(ABC):
    """A task's declarations and scoring. Subclasses set every attribute that has no default."""

    name: str
    title: str
    version = 1  # Increment with any change that can alter a score of this task.
    same_summary_versions: tuple[int, ...] = ()  # Older versions with this `summarise_sample`.
    seconds: int | None  # The default time limit.
    n: int | None  # The number of words in an answer; None if the item or participant decides.
    inputs: tuple[Input, ...]
    columns: tuple[Column, ...]
    headline: tuple[str, ...]  # The primary columns, which feedback and results show first.
    word_columns: tuple[Column, ...] = ()
    summary_columns: tuple[Column, ...] = ()
    widget = "boxes"  # The input widget: "boxes" (n words) or "ideas" (a list of any length).
    feedback: type[Feedback] = Feedback
    simulator: type[Simulator] = Simulator
    rubric: Rubric | None = None  # None if the task has no blind rating.
    space_name = ""  # The only space that the task scores in, if it has its own model.
    has_meter = False  # `feedback` implements `read_meter`.
    is_repeatable = False  # One participant may be given the same item more than once.
    method = ""  # A sentence on the scoring, for the methods section of a paper.
    reference = ""  # The work that `method` cites.

    def __init_subclass__(cls) -> None:
        for name in ("check_item", "find_refusals", "score_many", "score_headline"):
            if name in vars(cls):
                setattr(cls, name, _accept_space_name(vars(cls)[name]))

    def get_headline_columns(self, m: int, n: int | None) -> tuple[str, ...]:
        """Return the `headline` columns that can vary with `m` prompts and `n` words."""
        return self.headline

    def check_item(self, item: Answer, space: Space | None = None) -> None:  # noqa: B027
        """Raise `InvalidResponse` unless the prompts, solutions and `n` of `item` are valid.

        If `space` is given, the prompts must also have vectors in it.
        """

    def get_answer_key(self, item: Answer) -> list[str]:
        """Return the solutions that answers to `item` are marked against."""
        return list(item.solutions)

    def find_refusals(self, answer: Answer, space: Space) -> list[Refusal]:
        """Return the errors that block the submission of `answer`; by default, none."""
        return []

    @abstractmethod
    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        """Return one result per answer. An invalid answer gets a `problem` and raises nothing."""

    def score(self, answer: Answer, space: Space, *, any_text: bool = False) -> Result:
        """Score one answer. `any_text` disables the dictionary check."""
        return self.score_many([answer], space, any_text=any_text)[0]

    def score_headline(self, answer: Answer, space: Space) -> Result:
        """Score `answer` for the live meter. Slow scores outside `headline` may be None."""
        return self.score(answer, space)

    def summarise_sample(
        self, answers: Sequence[Answer], results: Sequence[Result], space: Space
    ) -> list[Values]:
        """Return each answer's `summary_columns`, which depend on the whole sample."""
        return [{} for _ in answers]

    def build_unscored_result(self, problem: str, words: Sequence[Values] = ()) -> Result:
        """Return a result with `problem`, the per-word values `words`, and None in every column."""
        return Result(dict.fromkeys(column.name for column in self.columns), problem, words)
