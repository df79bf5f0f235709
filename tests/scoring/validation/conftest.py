import csv
from random import Random

import pytest

from scoring.statistics import bootstrap
from scoring.validation.humans import constructed

CLUES = {
    ("ocean", "music"): ["wave", "sound", "whale", "shanty", "surf"],
    ("doctor", "animal"): ["veterinarian", "vet", "nurse", "pet", "clinic"],
    ("snow", "sport"): ["skiing", "hockey", "winter", "sled", "skating"],
    ("bread", "milk"): ["butter", "breakfast", "cheese", "food", "toast"],
    ("king", "board"): ["chess", "queen", "checkers", "throne", "chairman"],
    ("moon", "ship"): ["rocket", "astronaut", "spacecraft", "tide", "voyage"],
}
UNRELATED = ["invoice", "elbow", "grammar", "curtain", "gravel", "jealousy"]


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLE_COUNT", 100)


@pytest.fixture
def few_chance_answers(monkeypatch):
    monkeypatch.setattr(constructed, "CHANCE_ANSWER_COUNT", 5)


@pytest.fixture
def write_clues(tmp_path):
    """Return a writer of clues for ten people. Later people give more related clues.

    With `planted`, only related clues succeed; otherwise success is random.
    """

    def write_file(planted=True):
        rng = Random(0)
        with (tmp_path / "clues.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["pair", "target1", "target2", "clue", "partner_found_both"])
            for person in range(10):
                for targets, clues in CLUES.items():
                    is_related = rng.random() < person / 9
                    success = is_related if planted else rng.random() < 0.5
                    clue = rng.choice(clues if is_related else UNRELATED)
                    rows.writerow([person, *targets, clue, int(success)])
        return tmp_path

    return write_file
