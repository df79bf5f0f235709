"""Scoring answers into a DataFrame, with the same tasks that score the site's answers."""

from collections.abc import Sequence
from itertools import batched

import pandas as pd
from tqdm import tqdm

from scoring.spaces import Space
from scoring.tasks import TASKS
from scoring.tasks.base import Answer, Result

BATCH_SIZE = 1200
ALIGNMENTS = ("alignment", "alignment_unmatched")  # Reports give both wherever they give one.


def score_to_frame(
    task_name: str, answers: Sequence[Answer], space: Space, *, any_text: bool = False
) -> pd.DataFrame:
    """Return one row per answer: the task's scores, NaN where undefined, and `problem`."""
    results: list[Result] = []
    with tqdm(desc=f"Scoring {task_name} answers", total=len(answers), leave=False) as progress:
        for batch in batched(answers, BATCH_SIZE, strict=False):
            results += TASKS[task_name].score_many(batch, space, any_text=any_text)
            progress.update(len(batch))
    names = [column.name for column in TASKS[task_name].columns]
    scores = pd.DataFrame([result.values for result in results], columns=names).astype(float)
    return scores.assign(problem=[result.problem for result in results])
