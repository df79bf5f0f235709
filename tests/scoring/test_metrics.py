"""Tests of the scoring formulas."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks import baseline
from scoring import metrics
from scoring.matmul import create_multiplier

sizes = st.integers(1, 50) | st.integers(1, 5)
deterministic = settings(max_examples=30, deadline=None, derandomize=True, database=None)
X, Y, Z = np.eye(3)
XY = (X + Y) / np.sqrt(2)


def generate_vectors(seed, m, n):
    """Return unnormalised targets, associations, foils, and a vocabulary that contains them."""
    generator = np.random.default_rng(seed)
    vocabulary = (generator.normal(size=(400, 24)) + 0.5) * generator.uniform(0.1, 9, (400, 1))
    shuffled = generator.permutation(vocabulary)
    foils = np.stack([generator.permutation(vocabulary)[:m] for _ in range(12)])
    return shuffled[:m], shuffled[m : m + n], foils, vocabulary


def compute_measures(*raw):
    targets, associations, foils, vocabulary = map(metrics.unit_rows, raw)
    values = metrics.bridge_measures(targets, associations, foils)
    return values | {"recovery": metrics.recovery(targets, associations, vocabulary)}


@deterministic
@given(st.integers(0, 999), sizes, sizes)
@example(0, 1, 1)
@example(0, 1, 50)
@example(0, 50, 1)
@example(0, 4, 3)
@example(0, 6, 6)
@example(0, 5, 7)
@example(0, 8, 7)
@example(0, 10, 10)
@example(0, 50, 50)
def test_measures_match_reference_equations(seed, m, n):
    targets, associations, foils, vocabulary = generate_vectors(seed, m, n)
    expected = {
        "divergence": baseline.divergence(associations),
        "target_divergence": baseline.divergence(targets),
        "fit": baseline.fit(targets, associations),
        "alignment": baseline.alignment(targets, associations, foils),
        "simple_alignment": baseline.simple_alignment(targets, *associations) if n == 1 else np.nan,
        "parsimony": baseline.parsimony(targets, associations),
        "recovery": baseline.recovery(targets, associations, vocabulary),
        "alignment_z": baseline.alignment_z(targets, associations, foils),
        "coverage": baseline.coverage(targets, associations, foils),
    }
    values = compute_measures(targets, associations, foils, vocabulary)
    actual = {name: float(values[name]) for name in expected}
    assert actual == pytest.approx(expected, abs=1e-4, nan_ok=True)


@deterministic
@given(st.integers(0, 999), sizes, sizes)
def test_measures_are_invariant_to_order_and_vector_length(seed, m, n):
    targets, associations, foils, vocabulary = generate_vectors(seed, m, n)
    generator = np.random.default_rng(seed)
    order = generator.permutation(n)
    scaled = associations[order] * generator.uniform(0.01, 100, (n, 1))
    before = compute_measures(targets, associations, foils, vocabulary)
    target_order = generator.permutation(m)  # Foil j of each set stands for target j.
    targets, foils = targets[target_order] * 7, foils[::-1, target_order]
    after = compute_measures(targets, scaled, foils, vocabulary[::-1])
    before["contribution"] = before["contribution"][order]
    for name, value in before.items():
        np.testing.assert_allclose(after[name], value, atol=1e-5, err_msg=name)


@deterministic
@given(st.integers(0, 999), sizes, sizes)
def test_measures_are_within_bounds(seed, m, n):
    values = compute_measures(*generate_vectors(seed, m, n))
    assert 0 <= values["divergence"] <= 2
    assert -1 <= values["fit"] <= 1
    assert 0 <= values["alignment"] <= 1
    assert 0 < values["recovery"] <= 1
    assert 1 / n - 1e-12 <= values["parsimony"] <= values["parsimony_ceiling"] + 1e-12


def test_recovery_ranks_are_exact_below_float32_precision():
    generator = np.random.default_rng(0)
    centre = generator.normal(size=384)
    vocabulary = metrics.unit_rows(centre + generator.normal(size=(3000, 384)) * 1e-4)
    associations = metrics.unit_rows(centre + generator.normal(size=(20, 2, 384)))
    targets = vocabulary[:60].reshape(20, 3, 384)
    similarities = (associations.astype(float) @ vocabulary.astype(float).T).max(axis=1)
    expected = [
        np.mean([1 / (1 + (row > value + 1e-6).sum()) for value in row[3 * index : 3 * index + 3]])
        for index, row in enumerate(similarities)
    ]
    for product in (None, create_multiplier(vocabulary)):
        assert metrics.recovery(targets, associations, vocabulary, product).tolist() == expected


@pytest.mark.parametrize(
    ("vectors", "distance"), [([X], 0), ([X, X], 0), ([X, Y], 1), ([X, -X], 2), ([X, Y, -X], 4 / 3)]
)
def test_divergence_matches_worked_examples(vectors, distance):
    assert metrics.divergence(np.array(vectors)) == pytest.approx(distance)


def test_fit_prefers_optimal_matching_to_greedy_pair():
    assert metrics.fit(np.array([[0.9, 0.8], [0.7, 0.1]])) == pytest.approx((0.8 + 0.7) / 2)


def test_alignment_excludes_tied_foils():
    foil_fits = np.array([0.1, 0.5, 0.5 - 1e-7, 0.9])
    assert metrics.alignment(np.array(0.5), foil_fits) == 1 / 4


def test_parsimony_matches_worked_example():
    contribution = metrics.contributions(np.array([[0.9, 0.1, 0.5], [0.2, 0.6, 0.4]]))
    assert contribution == pytest.approx([0.4 / 2, 0.2 / 2, 0])
    assert metrics.parsimony(contribution) == pytest.approx(0.1 / 0.2)


def test_parsimony_is_one_when_no_word_contributes():
    assert metrics.parsimony(metrics.contributions(np.array([[0.5, 0.5]]))) == 1


def test_recovery_matches_worked_example():
    # The association outranks X and Y, which tie; all three outrank Z.
    vocabulary = metrics.unit_rows(np.array([X, Y, Z, XY]))
    assert metrics.recovery(vocabulary[[0, 2]], vocabulary[[3]], vocabulary) == (1 / 2 + 1 / 4) / 2


def test_standing_matches_worked_example():
    assert metrics.standing(np.array(5.0), np.array([1.0, 3.0])) == 3
    assert np.isnan(metrics.standing(np.array(5.0), np.array([1.0, 1.0])))
