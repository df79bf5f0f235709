"""The samples for the sensitivity analysis: `person`, `targets`, `words`, `success` and scores."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from scoring.metrics import similarities
from scoring.spaces import Space
from scoring.tasks.base import Answer
from scoring.validation.humans.analysis import score_clues
from scoring.validation.humans.files import read_clues
from scoring.validation.scores import score_to_frame

PERSON_COUNT = 40
ITEM_COUNT = 20
TARGET_COUNT = 3


def load_human_answers(directory: Path, space: Space) -> pd.DataFrame:
    """Return the scored clues in `directory`, without those that have a problem."""
    clues = score_clues(read_clues(directory), space)
    return clues.assign(words=[[clue] for clue in clues.clue])[clues.problem == ""]


def simulate_answers(space: Space, seed: int) -> pd.DataFrame:
    """Return scored answers that pair each target with a neighbour, nearer for higher ability."""
    rng, vocabulary = Random(seed), space.vocabulary
    people, answers = [], []
    for _ in range(ITEM_COUNT):
        targets = rng.sample(vocabulary, TARGET_COUNT)
        nearest_first = np.argsort(-similarities(space.embed(targets), space.vectors), stable=True)
        for person, min_exponent in enumerate(np.linspace(0.3, 0.8, PERSON_COUNT)):
            # Log-uniform ranks, from this person's best rank to the end of the vocabulary.
            ranks = [int(len(vocabulary) ** rng.uniform(min_exponent, 1)) - 1 for _ in targets]
            words = [vocabulary[row] for row in nearest_first[range(TARGET_COUNT), ranks]]
            people.append(person)
            answers.append(Answer(targets, words))
    scored = score_to_frame("bridge", answers, space, any_text=True).assign(
        person=people,
        success=np.nan,
        targets=[answer.prompts for answer in answers],
        words=[answer.words for answer in answers],
    )
    return scored[scored.problem == ""]
