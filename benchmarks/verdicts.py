"""Print how often feedback finds links and gives each verdict, for real and random words."""

import argparse
import random
from pathlib import Path

import numpy as np
import pandas as pd

import scoring
from scoring.spaces.matched_foils import get_everyday_nouns
from scoring.tasks.bridge.links import compute_link_strengths
from scoring.tasks.bridge.verdict import LinkMatrix, build_verdict, compute_link_threshold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="has clues.csv")
parser.add_argument("--space", default="associative")
options = parser.parse_args()
space = scoring.load_space(options.space)


def print_rates(label, answers):
    matrices = []
    for targets, words in answers:
        strengths = compute_link_strengths(targets, space.embed(words), space)
        matrices.append(LinkMatrix(targets, words, strengths, compute_link_threshold(len(words))))
    link_rate = np.mean([links.is_linked.mean() for links in matrices])
    levels = pd.Series([build_verdict(links).level for links in matrices])
    shares = levels.value_counts(normalize=True).round(2).to_dict()
    print(f"{label} ({len(matrices)}): {link_rate:.2f} of pairs linked; {shares}")


def list_answers(rows):
    return [([row.target1, row.target2], [row.clue]) for row in rows.itertuples()]


clues = pd.read_csv(options.data / "clues.csv", keep_default_na=False)
ratings = pd.read_csv(options.data / "clue_ratings.csv", keep_default_na=False)
print_rates("Clues that led to both targets", list_answers(clues[clues.partner_found_both == 1]))
print_rates("Clues rated 3.5 or more", list_answers(ratings[ratings.rating >= 3.5]))
print_rates("Clues rated below 2.5", list_answers(ratings[ratings.rating < 2.5]))
generator = random.Random(0)
for size in (2, 3, 5, 10):
    draws = (generator.sample(get_everyday_nouns(), 2 * size) for _ in range(1000))
    print_rates(f"Random nouns, {size}×{size}", [(draw[:size], draw[size:]) for draw in draws])
