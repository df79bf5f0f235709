"""Seeded answers to each task, drawn from the vocabulary."""

import random

from scoring.words import get_reference_vocabulary

HEADERS = {
    "bridge": ["id", *(f"{stem}{i}" for stem in ("target", "association") for i in range(1, 6))],
    "rat": ["id", "cue1", "cue2", "cue3", "response", "solution"],
    "dat": ["id", *(f"word{i}" for i in range(1, 11))],
    "aut": ["id", "object", "response"],
}
USES_PER_PERSON = 10


def generate_rows(task, row_count, seed=0):
    rng, vocabulary = random.Random(seed), get_reference_vocabulary()
    for index in range(row_count):
        if task == "aut":
            use = "make a {} for the {}".format(*rng.sample(vocabulary[500:5000], 2))
            yield [str(index // USES_PER_PERSON), "brick", use]
        else:
            yield [str(index), *rng.sample(vocabulary, len(HEADERS[task]) - 1)]
