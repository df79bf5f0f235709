"""The Alternative Uses declarations and scoring that do not depend on the rating model."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import batched, chain, repeat
from statistics import fmean
from typing import Any

from scoring.errors import InvalidResponse, quote_word
from scoring.metrics import Array
from scoring.originality.idea import OBJECT_HEADERS, Idea
from scoring.originality.normalisation import get_object_key
from scoring.originality.validity import BLANK, LIST, TOO_LONG, is_list
from scoring.spaces import Space
from scoring.tasks.aut.feedback import AutFeedback
from scoring.tasks.aut.simulation import AutSimulator
from scoring.tasks.aut.summary import cluster_ideas, summarise_people
from scoring.tasks.base import Answer, Column, Input, Result, Rubric, Task, Values
from scoring.words import MAX_WORD_LENGTH

IDEAS_PER_BATCH = 2000  # Bounds memory use.
_OBJECT = (
    r"""["“']?(?!following|this|each|object|item|an? |the )([\w-]+(?: [\w-]+){0,2}?)["”']?"""
    r"(?=\s*(?:[.,;:?!(\n]|[-–—] |$)| (?:as|that|in|you|other|below|within|besides|and|one)\b)"
)
_QUESTION_PATTERNS = (
    rf"\buses\b.*\b(?:object|item|for)(?: is)?\s*:\s*(?:an? )?{_OBJECT}",
    rf"\b(?:uses\b[^.?!]*?\b(?:for|of)|use for|you use) (?:an?|the) {_OBJECT}",
    rf"\buses (?:for|of) {_OBJECT}",
)


class AlternativeUses(Task):
    """Scores ideas with a subclass's model, and summarises them per person and object."""

    name = "aut"
    title = "Alternative Uses"
    seconds = 120
    n = None
    inputs: tuple[Input, ...] = (
        Input("prompts", OBJECT_HEADERS, question_patterns=_QUESTION_PATTERNS),
        Input("words", ("response",)),
        Input("person", ("participant", "participant_id", "id"), required=False),
    )
    columns: tuple[Column, ...] = (
        Column("originality", "Predicted expert rating, 1–5; the mean over valid ideas."),
        Column("elaboration", "Number of distinct content words; the mean over valid ideas."),
        Column("new_object", "The model was not trained on this object: less accurate.", bool),
    )
    word_columns = (
        Column("originality", "Predicted expert rating, 1–5; empty for an invalid idea."),
        Column("elaboration", "Number of distinct content words.", int),
        Column("problem", "Why this idea has no originality.", str),
    )
    summary_columns = (
        Column("fluency", "The person's valid ideas for the object, near-duplicates merged.", int),
        Column("originality_mean", "Mean originality of the person's valid, distinct ideas."),
        Column("originality_top3", "Mean of their three best ideas. It rises with fluency."),
        Column("flexibility", "Number of clusters of meaning among their ideas.", int),
        Column("rarity", "1 − the share of this sample who had the same idea, over their ideas."),
    )
    headline = ("originality_mean", "fluency", "flexibility")
    widget = "ideas"
    feedback = AutFeedback
    simulator = AutSimulator
    rubric = Rubric(
        "Alternative uses",
        is_per_word=True,
        prompt_label="A use for",
        question="How original is this use?",
        scale=(
            *("Invalid: not a use", "Not original", "Slightly original"),
            *("Fairly original", "Very original", "Highly original"),
        ),
    )
    # Problems of text that cannot be rated but may contain valid ideas.
    inconclusive_problems: tuple[str, ...] = (LIST, TOO_LONG)

    @abstractmethod
    def rate_ideas(self, ideas: Sequence[Idea]) -> list[float | str]:
        """Return each idea's originality, or the reason why it cannot be rated."""

    @abstractmethod
    def is_known_object(self, object_name: str) -> bool:
        """Return whether the model was trained on `object_name`."""

    @abstractmethod
    def extract_content_words(self, idea: Idea) -> list[str]:
        """Return the distinct content words of `idea`."""

    @abstractmethod
    def build_idea_key(self, idea: Idea) -> str:
        """Return a normalised phrase that is equal for two wordings of one idea."""

    @abstractmethod
    def embed_keys(self, keys: Sequence[str]) -> Array:
        """Embed `keys` in the model's own space, since the clustering thresholds are fixed."""

    def check_item(self, item: Answer, space: Space | None = None) -> None:
        if problem := _find_item_problem(item):
            raise InvalidResponse(problem)

    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        """Return one result per answer. `space` and `any_text` are ignored."""
        idea_lists = [_build_ideas(answer) for answer in answers]
        scores: dict[Idea, Values] = {}
        for batch in batched(dict.fromkeys(chain(*idea_lists)), IDEAS_PER_BATCH, strict=False):
            for idea, rating in zip(batch, self.rate_ideas(batch), strict=True):
                scores[idea] = self._build_idea_values(idea, rating)
        word_values = ([dict(scores[idea]) for idea in ideas] for ideas in idea_lists)
        return list(map(self._build_result, answers, word_values, strict=True))

    def _build_idea_values(self, idea: Idea, rating: float | str) -> Values:
        if isinstance(rating, str):
            return {"originality": None, "elaboration": None, "problem": rating}
        elaboration = len(self.extract_content_words(idea))
        return {"originality": rating, "elaboration": elaboration, "problem": ""}

    def _build_result(self, answer: Answer, ideas: list[dict[str, Any]]) -> Result:
        if problem := _find_item_problem(answer):
            return self.build_unscored_result(problem)
        valid = [idea for idea in ideas if not idea["problem"]]
        if not valid:
            reasons = dict.fromkeys(idea["problem"] for idea in ideas if idea["problem"] != BLANK)
            return self.build_unscored_result(" ".join(reasons) or BLANK, ideas)
        values: Values = {}
        for name in ("originality", "elaboration"):  # A single idea keeps its integer elaboration.
            values[name] = valid[0][name] if len(valid) == 1 else fmean(row[name] for row in valid)
        values["new_object"] = not self.is_known_object(answer.prompts[0])
        return Result(values, words=ideas)

    def group_duplicates(self, answer: Answer, result: Result) -> list[list[int]]:
        """Return the rated ideas' indexes, in one sorted list per idea that fluency counts."""
        indexes_by_key = defaultdict(list)
        for index, (text, values) in enumerate(zip(answer.words, result.words, strict=False)):
            if values["originality"] is not None:
                indexes_by_key[self.build_idea_key(Idea(answer.prompts[0], text))].append(index)
        keys = sorted(indexes_by_key)
        vectors = dict(zip(keys, self.embed_keys(keys), strict=True)) if len(keys) > 1 else {}
        clusters, _ = cluster_ideas(keys, vectors)
        return [sorted(chain(*(indexes_by_key[key] for key in cluster))) for cluster in clusters]

    def summarise_sample(
        self, answers: Sequence[Answer], results: Sequence[Result], space: Space
    ) -> list[Values]:
        samples: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(dict)
        groups = [_get_group(answer) for answer in answers]
        inconclusive_groups = set()
        get_key = cache(self.build_idea_key)
        for group, answer, result in zip(groups, answers, results, strict=True):
            if group is None:
                continue
            ideas = samples[group[0]].setdefault(group[1], defaultdict(list))
            for text, values in zip(answer.words, result.words, strict=False):
                if values["originality"] is not None:
                    key = get_key(Idea(answer.prompts[0], text))
                    ideas[key].append(float(values["originality"]))
                elif values["problem"] in self.inconclusive_problems:
                    inconclusive_groups.add(group)

        summaries: dict[tuple[str, str] | None, Values] = {}
        for name, people in samples.items():
            keys = sorted({key for ideas in people.values() if len(ideas) > 1 for key in ideas})
            vectors = dict(zip(keys, self.embed_keys(keys), strict=True)) if keys else {}
            for person, summary in summarise_people(people, vectors).items():
                # Fluency is unknown, not 0, if a person's only ideas could not be rated.
                if summary["fluency"] or (name, person) not in inconclusive_groups:
                    summaries[name, person] = summary
        empty = dict.fromkeys(column.name for column in self.summary_columns)
        return [dict(summaries.get(group, empty)) for group in groups]


def _find_item_problem(answer: Answer) -> str:
    """Return why `answer.prompts` is not one object name, or "" if it is."""
    if len(answer.prompts) != 1 or not any(map(str.isalpha, answer.prompts[0])):
        suffix = f", not {quote_word(', '.join(answer.prompts))}" if any(answer.prompts) else ""
        return f"Alternative Uses needs the name of one object{suffix}."
    if len(answer.prompts[0]) > MAX_WORD_LENGTH:
        return f"The object's name is longer than {MAX_WORD_LENGTH} characters."
    return ""


def _build_ideas(answer: Answer) -> list[Idea]:
    """Return the ideas of a valid item, with `solutions` as translations if their counts match."""
    if _find_item_problem(answer):
        return []
    translations = answer.solutions if len(answer.solutions) == len(answer.words) else repeat("")
    texts = map(_remove_list_commas, answer.words) if answer.has_separate_entries else answer.words
    return list(map(Idea, repeat(answer.prompts[0]), texts, translations))


def _remove_list_commas(text: str) -> str:
    """Return the single idea `text`, without its commas if they would make it read as a list."""
    return text.replace(",", " ") if is_list(text) else text


def _get_group(answer: Answer) -> tuple[str, str] | None:
    """Return the (object, person) that `answer` is summarised under; None if either is invalid."""
    if _find_item_problem(answer) or not answer.person.strip():
        return None
    return get_object_key(answer.prompts[0]), answer.person.strip()
