"""Time the scorer against baseline.py, on words that have not been scored before.

    python benchmarks/scoring_speed.py [--data DIR] [--memory]

The baseline gets precomputed vectors and computes four measures. The scorer starts from text,
applies the word rules and computes all twelve. They are interleaved, so that load affects both.
DIR holds clues.csv, from the Connector game of Kumar, Steyvers and Balota.
"""

import argparse
import csv
import random
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import baseline
import numpy as np
from threadpoolctl import threadpool_limits

import scoring
from scoring import words
from scoring.spaces import Space

Pair = tuple[list[str], list[str]]

SIZES = [(3, 1), (2, 3), (5, 5), (10, 10), (50, 50)]
ROUND_COUNT = 4
ANSWERS_PER_ROUND = 8
BATCH_SIZE = 2_000


def cycle_shuffled(pool: list[str]) -> Iterator[str]:
    """Yield the words of `pool` forever, reshuffled after each pass."""
    rng = random.Random(0)
    while True:
        yield from rng.sample(pool, len(pool))


def draw_answer(stream: Iterator[str], m: int, n: int) -> Pair:
    """Return `m` targets and `n` associations from `stream` that share no lemma."""
    chosen: list[str] = []
    used_lemmas: set[str] = set()
    while len(chosen) < m + n:
        word = next(stream)
        if used_lemmas.isdisjoint(words.get_roots(word)):
            chosen.append(word)
            used_lemmas |= words.get_roots(word)
    return chosen[:m], chosen[m:]


def time_call(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_baseline(space: Space, answers: list[Pair]) -> list[float]:
    vocabulary = np.array(space.vectors)
    foils = [space.embed(foil) for foil in space.foils(len(answers[0][0]))]

    def compute_measures(targets: np.ndarray, associations: np.ndarray) -> None:
        baseline.divergence(associations)
        baseline.alignment(targets, associations, foils)
        baseline.parsimony(targets, associations)
        baseline.recovery(targets, associations, vocabulary)

    def time_answers(threads: int | None) -> list[float]:
        with threadpool_limits(threads):
            return [
                time_call(partial(compute_measures, *map(space.embed, pair))) for pair in answers
            ]

    # BLAS threads can slow the baseline down, so it is given whichever setting is faster.
    return min(time_answers(None), time_answers(1), key=statistics.median)


def print_row(label: str, baseline_time: float, scorer_time: float) -> None:
    print(
        f"| {label} | {baseline_time * 1e3:,.1f} ms | {scorer_time * 1e3:,.2f} ms "
        f"| {baseline_time / scorer_time:.1f}× |"
    )


def compare_single(label: str, space: Space, stream: Iterator[str], m: int, n: int) -> None:
    scoring.score(
        *draw_answer(stream, m, n), space=space
    )  # The first call of a size draws its foils.
    baseline_times, scorer_times = [], []
    for _ in range(ROUND_COUNT):
        answers = [draw_answer(stream, m, n) for _ in range(ANSWERS_PER_ROUND)]
        scorer_times += [time_call(partial(scoring.score, *pair, space=space)) for pair in answers]
        baseline_times += time_baseline(space, answers)
    print_row(label, statistics.median(baseline_times), statistics.median(scorer_times))


def compare_batch(label: str, space: Space, answers: list[Pair]) -> None:
    scorer_time = time_call(partial(scoring.score_many, answers, space=space))
    baseline_time = statistics.median(time_baseline(space, answers[:50])) * len(answers)
    print_row(label, baseline_time, scorer_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="also time real answers")
    parser.add_argument("--memory", action="store_true", help="only score 100,000 answers of 5×5")
    arguments = parser.parse_args()
    space = scoring.load_space()
    common = cycle_shuffled(list(space.vocabulary))
    if arguments.memory:
        answers = [draw_answer(common, 5, 5) for _ in range(100_000)]
        elapsed = time_call(partial(scoring.score_many, answers, space=space))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB.
        print(f"100,000 answers of 5×5: {elapsed:.0f} s, with a peak of {peak:.0f} MiB")
        return

    print("| Work | Baseline | Scorer | Speed-up |\n|---|---|---|---|")
    for m, n in SIZES:
        compare_single(f"`score`, {m}×{n}", space, common, m, n)
    batch = [draw_answer(common, 5, 5) for _ in range(BATCH_SIZE)]
    compare_batch(f"`score_many`, {BATCH_SIZE:,} answers of 5×5", space, batch)

    rare = cycle_shuffled(sorted(words.get_dictionary().difference(space.vocabulary)))
    compare_single("`score`, 5×5, no word in the vocabulary", space, rare, 5, 5)
    batch = [draw_answer(rare, 5, 5) for _ in range(BATCH_SIZE // 10)]
    compare_batch(f"`score_many`, {len(batch)} of 5×5, no word in the vocabulary", space, batch)
    if arguments.data:
        with (arguments.data / "clues.csv").open(encoding="utf-8") as file:
            clues = [
                ([row["target1"], row["target2"]], [row["clue"]]) for row in csv.DictReader(file)
            ]
        compare_batch(f"`score_many`, {len(clues)} real answers of 2×1", space, clues)


if __name__ == "__main__":
    main()
