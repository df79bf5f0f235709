"""Print the quartiles of people's DAT divergence that the dashboard shows, for each space."""

import argparse
from pathlib import Path

import numpy as np

import scoring
from scoring.tasks import get_task
from scoring.tasks.base import Answer
from scoring.validation.humans.files import read_dat

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="has dat_words.csv")
responses = read_dat(parser.parse_args().data)
answers = [Answer([], words) for words in responses.words]
divergences = {"glove-840b": responses.official_dat / 100}  # The published scores.
for name in ("associative", "minilm"):
    results = get_task("dat").score_many(answers, scoring.load_space(name))
    divergences[name] = [result.values["divergence"] for result in results if not result.problem]
for name, values in divergences.items():
    print(name, len(values), np.percentile(values, [25, 75]).round(3))
