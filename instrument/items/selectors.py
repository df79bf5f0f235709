"""Queries over the site's item sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from instrument.items.bundled import get_bundled_slugs
from instrument.items.models import Item
from scoring.tasks.base import Answer, Task
from scoring.words import clean

type Prompts = tuple[str, ...]


def fill_answer_keys(task: Task, answers: Sequence[Answer]) -> list[Answer]:
    """Return `answers`, with the site's solutions in each one that has none of its own."""
    if not any(task_input.part == "solutions" for task_input in task.inputs):
        return list(answers)
    keys = _get_answer_keys(task)
    return [
        answer
        if any(map(clean, answer.solutions))
        else replace(answer, solutions=keys.get(_normalise_words(answer.prompts), ()))
        for answer in answers
    ]


def _get_answer_keys(task: Task) -> dict[Prompts, Prompts]:
    """Return the solutions of each item of `task`, by normalised prompts.

    A bundled set, as edited on this site, takes precedence. An item whose solutions differ between
    the other sets is omitted.
    """
    rows = Item.objects.filter(item_set__task=task.name)
    bundled_slugs = get_bundled_slugs()
    bundled_keys: dict[Prompts, Prompts] = {}
    candidates: dict[Prompts, set[Prompts]] = defaultdict(set)
    for slug, prompts, solutions in rows.values_list("item_set__slug", "prompts", "solutions"):
        if slug in bundled_slugs:
            bundled_keys[_normalise_words(prompts)] = _normalise_words(solutions)
        else:
            candidates[_normalise_words(prompts)].add(_normalise_words(solutions))
    unambiguous_keys = {
        prompts: min(keys) for prompts, keys in candidates.items() if len(keys) == 1
    }
    return unambiguous_keys | bundled_keys


def _normalise_words(words: Sequence[str]) -> Prompts:
    return tuple(sorted(filter(None, map(clean, words))))
