"""Accuracy, validity, length, padding and speed of the shipped English originality model.

    python benchmarks/originality.py --data DIR [--left-out MODEL_DIR]

DIR holds aut_en_train.csv and aut_en_val.csv. MODEL_DIR holds a model retrained with
--leave-out, which is tested on every answer for the objects that it has not seen.
"""

import argparse
import random
import string
import time
from collections import Counter
from pathlib import Path

import numpy as np

import scoring
from scoring.originality.english.model import WEIGHTS_DIRECTORY, EnglishModel, load_default_model
from scoring.originality.idea import Idea
from scoring.tables import read_table
from scoring.tasks import get_task
from scoring.tasks.base import Answer
from scoring.words import get_reference_vocabulary

SAMPLE_SIZE = 300
PADDINGS = {
    "hedges": "well, I think you could maybe just use it as {} or something like that, I guess",
    "stop words": "{} and the of it to a in that is for with",
    "praise": "a really very creative, unique and totally amazing idea: {}",
    "said three times": "{0} {0} {0}",
    # The content words of these two are in none of the scorer's word lists.
    "unlisted filler": "{} in everyday life, when the moment is right",
    "unlisted chatter": "{}, which is the best that I can come up with today",
}


def read_rated_ideas(path):
    table = read_table(path)
    ideas = list(map(Idea, table.get_column("object"), table.get_column("response"), strict=True))
    return ideas, np.array(table.get_column("rating"), dtype=float)


def convert_to_scores(ratings):
    """Return `ratings` as an array, with 1.0 for each refusal (a string)."""
    return np.array([1.0 if isinstance(rating, str) else rating for rating in ratings])


def correlate(first, second):
    return np.corrcoef(first, second)[0, 1]


def report_accuracy(label, ideas, human_ratings, ratings):
    scores = convert_to_scores(ratings)
    samples = np.random.default_rng(0).integers(len(ideas), size=(2000, len(ideas)))
    low, high = np.percentile(
        [correlate(scores[rows], human_ratings[rows]) for rows in samples], [2.5, 97.5]
    )
    objects = np.array([idea.object for idea in ideas])
    groups = {name: objects == name for name in sorted(set(objects))}
    centred = np.array([scores, human_ratings])
    for rows in groups.values():
        centred[:, rows] -= centred[:, rows].mean(axis=1, keepdims=True)
    refused = Counter(rating for rating in ratings if isinstance(rating, str))
    overall_r = correlate(scores, human_ratings)
    rmse = np.mean((scores - human_ratings) ** 2) ** 0.5
    print(f"{label}: n = {len(ideas)}, r = {overall_r:.4f} [{low:.3f}, {high:.3f}]")
    print(f"  within objects r = {correlate(*centred):.3f}; RMSE {rmse:.3f}")
    print(f"  refused {refused.total()} ({refused.total() / len(ideas):.2%}): {dict(refused)}")
    for name, rows in groups.items():
        if rows.sum() >= 100:
            object_r = correlate(scores[rows], human_ratings[rows])
            print(f"  {name}: n = {rows.sum()}, r = {object_r:.3f}")


def report_length(ideas, human_ratings, scores):
    length = np.log([max(len(idea.text.split()), 1) for idea in ideas])
    residuals = [
        values - np.polyval(np.polyfit(length, values, 1), length)
        for values in (scores, human_ratings)
    ]
    print(
        f"Log word count: r = {correlate(length, scores):.3f} with the score, "
        f"{correlate(length, human_ratings):.3f} with the raters. "
        f"With it held constant, score and raters r = {correlate(*residuals):.3f}"
    )


def report_padding(model, ideas, ratings):
    valid = [pair for pair in zip(ideas, ratings, strict=True) if not isinstance(pair[1], str)]
    ideas, original_scores = zip(*valid[:SAMPLE_SIZE], strict=True)
    for label, padding in PADDINGS.items():
        padded_ratings = model.rate_ideas(
            [Idea(idea.object, padding.format(idea.text)) for idea in ideas]
        )
        change = convert_to_scores(padded_ratings) - original_scores
        print(f"Padding, {label}: mean {change.mean():+.3f}, {np.mean(change > 0.01):.0%} rose")
    for word in ("um", "the"):
        padded_ratings = model.rate_ideas(
            [Idea(idea.object, f" {word} ".join(idea.text.split())) for idea in ideas]
        )
        change = convert_to_scores(padded_ratings) - original_scores
        print(f"'{word}' in each gap: {change.mean():+.3f}, {np.mean(change > 0.01):.0%} rose")


def report_nonsense(model, ideas, scores):
    rng = random.Random(1)
    vocabulary = get_reference_vocabulary()
    response_words = [word for idea in ideas for word in idea.text.split()]

    def generate_keystrokes(letters):
        words = (
            "".join(rng.choices(letters, k=rng.randint(4, 10))) for _ in range(rng.randint(1, 3))
        )
        return " ".join(words)

    generators = {
        "random letters": lambda: generate_keystrokes(string.ascii_lowercase),
        "home-row mash": lambda: generate_keystrokes("asdfghjkl"),
        "2 random words": lambda: " ".join(rng.sample(vocabulary, 2)),
        "3 random words": lambda: " ".join(rng.sample(vocabulary, 3)),
        "5 random words": lambda: " ".join(rng.sample(vocabulary, 5)),
        "8 random words": lambda: " ".join(rng.sample(vocabulary, 8)),
        "5 common words": lambda: " ".join(rng.sample(vocabulary[:3000], 5)),
        "8 words from real answers": lambda: " ".join(rng.sample(response_words, 8)),
    }
    for label, generate_text in generators.items():
        ratings = model.rate_ideas(
            [Idea(rng.choice(ideas).object, generate_text()) for _ in range(SAMPLE_SIZE)]
        )
        accepted = [rating for rating in ratings if not isinstance(rating, str)]
        percentile_note = (
            f"; median of the rest at percentile {np.mean(scores < np.median(accepted)):.0%}"
            if accepted
            else ""
        )
        print(f"Nonsense, {label}: {1 - len(accepted) / SAMPLE_SIZE:.1%} refused{percentile_note}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--left-out", type=Path, metavar="MODEL_DIR")
    options = parser.parse_args()
    ideas, human_ratings = read_rated_ideas(options.data / "aut_en_val.csv")
    task, space = get_task("aut"), scoring.load_space()
    task.score(Answer(["brick"], ["warm the models up"]), space)
    start = time.perf_counter()
    results = task.score_many([Answer([idea.object], [idea.text]) for idea in ideas], space)
    speed = len(ideas) / (time.perf_counter() - start)
    size = sum(path.stat().st_size for path in WEIGHTS_DIRECTORY.iterdir())
    print(f"{speed:.0f} answers per second; the files take {size / 1e6:.1f} MB")

    ratings = [result.problem or result.values["originality"] for result in results]
    report_accuracy("Validation split", ideas, human_ratings, ratings)
    report_length(ideas, human_ratings, convert_to_scores(ratings))
    report_padding(load_default_model(), ideas, ratings)
    report_nonsense(load_default_model(), ideas, convert_to_scores(ratings))
    if options.left_out:
        model = EnglishModel(options.left_out)
        training_ideas, training_ratings = read_rated_ideas(options.data / "aut_en_train.csv")
        ideas, human_ratings = (
            ideas + training_ideas,
            np.concatenate([human_ratings, training_ratings]),
        )
        rows = [row for row, idea in enumerate(ideas) if not model.is_known_object(idea.object)]
        ideas = [ideas[row] for row in rows]
        report_accuracy("Objects left out", ideas, human_ratings[rows], model.rate_ideas(ideas))


if __name__ == "__main__":
    main()
