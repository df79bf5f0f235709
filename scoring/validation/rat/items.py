"""The bundled RAT items, with their norms and the scores of their solutions."""

import json

import pandas as pd

from scoring.assets import FIXTURES_DIRECTORY
from scoring.errors import ScoringError
from scoring.spaces import Space
from scoring.tasks.base import Answer
from scoring.validation.scores import score_to_frame

TIME_LIMIT_SECONDS = 15  # The time limit whose norms the paper uses.


def score_items(space: Space) -> pd.DataFrame:
    """Return one row per item that `space` can score, using the item's first solution.

    Raise `ScoringError` if fewer than half of the items can be scored.
    """
    bundled = json.loads((FIXTURES_DIRECTORY / "item_sets" / "compound-rat.json").read_bytes())[
        "items"
    ]
    items = pd.DataFrame(
        {"cues": item["prompts"], "solutions": item["solutions"], **norm}
        for item in bundled
        for norm in item["norms"]
        if norm["seconds"] == TIME_LIMIT_SECONDS
    )
    answers = [Answer(item.cues, item.solutions[:1], item.solutions) for item in items.itertuples()]
    scored = items.join(score_to_frame("rat", answers, space)).dropna(subset="simple_alignment")
    if len(scored) < len(items) / 2:
        raise ScoringError(
            f"{space.name} has words for only {len(scored)} of the {len(items)} English RAT items."
        )
    return scored
