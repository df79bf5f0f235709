"""The prompts of the paper's three experiments, and the grading of replies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

import pandas as pd

from scoring.validation.judges.replies import extract_text, parse_choice, parse_rating
from scoring.words import clean

# The paper prints the first prompt, except its last line, and only describes the other two.
RATING_PROMPT = """Target words: {cues}
Proposed connecting word: {solution}
Rate how well the connecting word relates to ALL of the target words.
1 = No connection at all
5 = Weak or partial connection
10 = Strong, clear connection to all targets
Respond with ONLY a number from 1 to 10."""
PAIRED_PROMPT = """Target words: {cues}
Which word better connects to ALL of the target words?
A) {}
B) {}
Respond with ONLY the letter A or B."""
SOLVING_PROMPT = """Target words: {cues}
Which single word forms a compound word or common phrase with EACH of the target words?
Respond with ONLY that word."""


@dataclass(frozen=True)
class Trial:
    """One repeat of the three experiments on one item."""

    item: int
    repeat: int
    cues: Sequence[str]
    solutions: Sequence[str]
    foil: str
    solution_first: bool

    def build_prompts(self) -> tuple[str, str, str]:
        """Return the rating, paired-comparison and solving prompts."""
        cues, solution = ", ".join(self.cues), self.solutions[0]
        options = (solution, self.foil) if self.solution_first else (self.foil, solution)
        return (
            RATING_PROMPT.format(cues=cues, solution=solution),
            PAIRED_PROMPT.format(*options, cues=cues),
            SOLVING_PROMPT.format(cues=cues),
        )

    def grade_replies(self, rating: str, paired: str, solving: str) -> dict[str, float | None]:
        """Return the grades for the replies to `build_prompts`, None for an unreadable one."""
        choice, text = parse_choice(paired), extract_text(solving)
        words = set(re.findall(r"\w+", (text or "").casefold()))
        return {
            "rating": parse_rating(rating),
            "chose_a": None if choice is None else choice == "A",
            "chose_solution": None if choice is None else (choice == "A") == self.solution_first,
            "exact": None if text is None else clean(text) in self.solutions,
            "partial": None if text is None else not words.isdisjoint(self.solutions),
        }


def plan_trials(
    items: pd.DataFrame, vocabulary: Sequence[str], repeats: int, seed: int
) -> list[Trial]:
    """Return `repeats` trials per item, each with a random foil and option order."""
    trials = []
    for item, repeat in product(items.itertuples(), range(repeats)):
        # One seed per trial, so that adding items or repeats does not change logged prompts.
        rng = Random(f"{seed} {item.Index} {repeat}")
        excluded = {*item.cues, *item.solutions}
        solution_first = rng.random() < 0.5
        foil = next(w for w in rng.sample(vocabulary, len(excluded) + 1) if w not in excluded)
        trials.append(Trial(item.Index, repeat, item.cues, item.solutions, foil, solution_first))
    return trials
