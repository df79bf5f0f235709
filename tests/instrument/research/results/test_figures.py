"""Every figure of the results page, against a calculation without pandas or SQL."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations
from statistics import NormalDist, correlation, mean, median, stdev

import numpy as np
import pytest
from scipy import stats

from instrument.research.exports.schema import Selection
from instrument.research.results.report import build_report
from scoring.tasks import get_task
from tests.support.cohorts import (
    SCORE_NAMES,
    SECONDS,
    compute_means,
    count_exact_bins,
    create_cohort,
    create_cohort_study,
    for_random_examples,
    get_score,
    group_values,
    roll_back_afterwards,
)

Z_CRITICAL = NormalDist().inv_cdf(0.975)
NO_ARM = "not assigned"


@pytest.fixture
def study(db):
    return create_cohort_study(["a", "b"])


def assert_rounds_to(text, expected, digits=2):
    if expected is None:
        assert text == "–"
    else:
        actual = float(text.replace("−", "-"))
        assert actual == pytest.approx(float(expected), abs=0.501 * 10**-digits)


def assert_mean_matches(estimate, values):
    values = [float(value) for value in values]
    assert (estimate.n, estimate.value) == (len(values), pytest.approx(mean(values)))
    if len(values) > 1:
        margin = stats.t.ppf(0.975, len(values) - 1) * stdev(values) / math.sqrt(len(values))
        expected = [mean(values) - margin, mean(values) + margin]
        assert [estimate.low, estimate.high] == pytest.approx(expected, abs=1e-9)


def correlate_values(first, second):
    """Return Pearson's r over the common keys, or None if it is undefined, and their count."""
    keys = first.keys() & second.keys()
    columns = [[float(values[key]) for key in keys] for values in (first, second)]
    is_defined = len(keys) >= 4 and all(max(column) - min(column) > 1e-6 for column in columns)
    return correlation(*columns) if is_defined else None, len(keys)


def build_measure_rows(cohort, task, name):
    """Return (participant index, answer, raw score, pooled score) for each answer with `name`."""
    rows = [
        (index, answer, raw)
        for index, record in enumerate(cohort)
        for answer in record.analysed_answers
        if answer.task == task and (raw := get_score(answer, name)) is not None
    ]
    by_size = group_values((answer.size, raw) for _, answer, raw in rows)
    moments = {
        size: (mean(raws), stdev(raws)) for size, raws in by_size.items() if len(set(raws)) > 1
    }

    def pool_score(size, raw):
        if len(by_size) == 1:
            return raw
        return (raw - moments[size][0]) / moments[size][1] if size in moments else None

    return [(index, answer, raw, pool_score(answer.size, raw)) for index, answer, raw in rows]


def check_distribution(distribution, cohort, entries):
    """Check `distribution` against `entries` of (participant index, block name, value)."""
    means = compute_means(((index, block), value) for index, block, value in entries)
    groups = group_values(
        ((block, cohort[index].arm or NO_ARM), value) for (index, block), value in means.items()
    )
    assert sorted((row.block, row.arm) for row in distribution.rows) == sorted(groups)
    for row in distribution.rows:
        values, low, high = groups[row.block, row.arm], min(means.values()), max(means.values())
        assert_mean_matches(row.mean, values)
        assert_rounds_to(row.sd, stdev(values) if len(values) > 1 else None)
        assert_rounds_to(row.median, median(values))
        assert sum(row.counts) == len(values)
        assert row.bars.count("M") == np.count_nonzero(row.counts)
        if high - low > 1e-6:
            assert_rounds_to(distribution.axis[0], low)
            assert_rounds_to(distribution.axis[1], high)
            assert_rounds_to(row.marks[0], 300 * (mean(values) - low) / (high - low), 1)
            # A z score is inexact, so it is moved just past an edge that it should lie on.
            shifted = [value + 1e-12 if isinstance(value, float) else value for value in values]
            assert row.counts == count_exact_bins(shifted, low, high, 20)


def check_tallies(report, cohort, erased_arms):
    def has_answer(condition):
        return lambda record: any(map(condition, record.analysed_answers))

    conditions = {
        "Consented": lambda record: True,
        "Randomised": lambda record: record.arm,
        "Gave an answer": has_answer(lambda answer: answer.word),
        "Finished wave 1": lambda record: record.has_finished_wave,
        "Completed": lambda record: record.status == "completed",
        "In progress": lambda record: record.status == "active",
        "Between waves": lambda record: record.status == "waiting",
        "Stopped": lambda record: record.status == "stopped",
        "Erased": lambda record: False,
        "Failed an attention check": lambda record: record.question_values.get("check") == "A",
        "Pasted text": has_answer(lambda answer: answer.fields["pastes"]),
        "Left the tab": has_answer(lambda answer: answer.fields["tab_switches"]),
        "Answered in under a second": has_answer(lambda answer: answer.fields["browser_ms"] == 999),
        "Ran out of time": has_answer(lambda answer: answer.fields["timed_out"]),
        "Arrived after the limit": has_answer(lambda answer: answer.fields["late"]),
        "Gave an answer that has no score": has_answer(lambda row: row.word and row.scores == {}),
        "Asked for extra time": lambda record: record.has_extra_time,
    }
    erased = {"Consented": erased_arms, "Erased": erased_arms}
    erased["Randomised"] = list(filter(None, erased_arms))
    rows = {row.label: row for row in report["flow"] + report["quality"]}
    for label, condition in conditions.items():
        arms = [record.arm for record in cohort if condition(record)] + erased.get(label, [])
        expected = [arms.count(arm) for arm in ("a", "b", None)]
        assert (rows[label].counts, rows[label].total) == (expected, len(arms)), label
    answers = [answer for record in cohort for answer in record.analysed_answers]
    assert report["unscored_count"] == sum(answer.scores is None for answer in answers)


def check_measure(report, cohort, title, rows):
    [distribution] = [entry for entry in report["distributions"] if entry.title == title]
    check_distribution(distribution, cohort, [(i, row.block, z) for i, row, _, z in rows])
    raw_means = compute_means(((i, row.block, row.size), raw) for i, row, raw, _ in rows)
    by_size = group_values(
        ((block, "{}×{}".format(*size), cohort[index].arm or NO_ARM), value)
        for (index, block, size), value in raw_means.items()
    )
    is_pooled = len({row.size for _, row, _, _ in rows}) > 1
    assert len(distribution.by_size) == is_pooled * len(by_size)
    for *key, estimate in distribution.by_size:
        assert_mean_matches(estimate, by_size[tuple(key)])

    def scale_score(size, raw):
        if title.endswith("correct"):
            return 100 * raw
        others = [other for _, row, other, _ in rows if row.size == size]
        below_count = sum(other < raw for other in others) + Fraction(others.count(raw), 2)
        return 100 * below_count / len(others)

    gaps = [
        (index, row.block, row.self_rating - scale_score(row.size, raw))
        for index, row, raw, _ in rows
        if row.self_rating is not None
    ]
    distributions = [entry for entry in report["gaps"] if entry.title == title]
    assert len(distributions) == bool(gaps)
    for distribution in distributions:
        check_distribution(distribution, cohort, gaps)


def check_reliability(estimate, rows):
    """Check `estimate` against the F ratio of two dense least-squares fits."""
    people, items, values = zip(*rows, strict=True)
    values = np.array(values, dtype=float)

    def fit_factors(*factors):
        design = np.hstack([np.equal.outer(labels, sorted(set(labels))) for labels in factors])
        coefficients, _, rank, _ = np.linalg.lstsq(design.astype(float), values, rcond=1e-9)
        return ((values - design @ coefficients) ** 2).sum(), len(values) - rank

    (ss_items, df_items), (ss_residual, df_residual) = (
        fit_factors(items),
        fit_factors(items, people),
    )
    ss_people, df_people = ss_items - ss_residual, df_items - df_residual
    assert estimate.n == len(set(people))
    if min(df_people, df_residual) < 2 or ss_people < 1e-6:
        assert math.isnan(estimate.value)
    else:
        ratio = (ss_residual / df_residual) / (ss_people / df_people)
        expected = 1 - ratio * np.array([1, *stats.f.ppf([0.975, 0.025], df_people, df_residual)])
        assert [estimate.value, estimate.low, estimate.high] == pytest.approx(expected, abs=1e-4)


def check_correlations(report, measures):
    means = {
        title: compute_means((index, z) for index, _, _, z in rows)
        for title, rows in measures.items()
    }
    estimates = {frozenset(titles): estimate for *titles, estimate in report["correlations"]}
    assert estimates.keys() == set(map(frozenset, combinations(measures, 2)))
    for titles, estimate in estimates.items():
        r, n = correlate_values(*map(means.get, titles))
        assert (estimate.n, math.isnan(estimate.value)) == (n, r is None)
        if r is not None and abs(r) < 0.999:
            margin = Z_CRITICAL / math.sqrt(n - 3)
            expected = [math.tanh(math.atanh(r) + offset) for offset in (0, -margin, margin)]
            assert [estimate.value, estimate.low, estimate.high] == pytest.approx(
                expected, abs=1e-9
            )


def get_seconds(answer):
    return min((answer.fields["browser_ms"] or answer.fields["server_ms"]) / 1000, SECONDS)


def check_item_table(table, measures):
    all_rows = [measures[f"{table.title}: {name}"] for name in table.measures]
    items = {answer.item for rows in all_rows for _, answer, _, _ in rows}
    assert {" ".join(row["trial"].prompts) for row in table.rows} == items
    for row in table.rows:
        item = " ".join(row["trial"].prompts)
        answers = {i: answer for rows in all_rows for i, answer, *_ in rows if answer.item == item}
        assert row["n"] == len(answers)
        for index, rows in enumerate(all_rows):
            raws = {i: raw for i, answer, raw, _ in rows if answer.item == item}
            rests = compute_means((i, z) for i, answer, _, z in rows if answer.item != item)
            item_rest = row["item_rest"] if table.has_solutions else row["scores"][index][1]
            assert_rounds_to(item_rest, correlate_values(raws, rests)[0])
            if not table.has_solutions:
                assert_rounds_to(row["scores"][index][0], mean(raws.values()) if raws else None)
        if table.has_solutions:
            check_solution_row(row, list(answers.values()))
        else:
            assert_rounds_to(row["time"], median(map(get_seconds, answers.values())), 1)


def check_solution_row(row, answers):
    solved = [answer for answer in answers if answer.word == "light"]
    assert_rounds_to(row["time"], mean(map(get_seconds, solved)) if solved else None, 1)
    n, k, z = len(answers), len(solved), Z_CRITICAL
    margin = z * math.sqrt(k * (n - k) / n + z**2 / 4)
    wilson = [(k + z**2 / 2 + offset) / (n + z**2) for offset in (-margin, margin)]
    for text, expected in zip(row["solved"].split(), [k / n, *wilson], strict=True):
        assert_rounds_to(text.strip("[,]"), 100 * expected, 0)
    wrong = Counter(answer.word for answer in answers if answer.word not in ("", "light"))
    assert {entry["text"]: entry["count"] for entry in row["wrong_answers"]} == wrong


def test_report_figures_match_independent_calculation(study):
    @for_random_examples
    def check_report(random):
        simulated = random.random() < 0.5
        erased_arms = random.choices(["a", "b", None], k=random.randint(0, 3))
        with roll_back_afterwards():
            cohort = create_cohort(study, random)
            for arm in erased_arms:
                study.erasures.create(arm=study.arms.filter(name=arm).first())
            report = build_report(Selection(study, study.scoring, simulated=simulated))
        cohort = [row for row in cohort if row.kind in ["real", *["simulated"] * simulated]]
        measures = {
            f"{get_task(task).title}: {name}": rows
            for task, names in SCORE_NAMES.items()
            for name in names
            if name in get_task(task).headline and (rows := build_measure_rows(cohort, task, name))
        }

        check_tallies(report, cohort, erased_arms)
        assert len(report["distributions"]) == len(measures)
        for title, rows in measures.items():
            check_measure(report, cohort, title, rows)
        check_correlations(report, measures)
        by_block = group_values(
            ((title, answer.block), None if z is None else (index, answer.item, z))
            for title, rows in measures.items()
            for index, answer, _, z in rows
        )
        assert len(report["reliabilities"]) == len(by_block)
        for title, block, estimate in report["reliabilities"]:
            check_reliability(estimate, by_block[title, block])
        assert len(report["item_tables"]) == len({title.split(":")[0] for title in measures})
        for table in report["item_tables"]:
            check_item_table(table, measures)
        points = [
            (index, "ask", Fraction(value))
            for index, record in enumerate(cohort)
            if (value := record.question_values.get("fun"))
        ]
        assert len(report["questions"]) == bool(points)
        for distribution in report["questions"]:
            check_distribution(distribution, cohort, points)

    check_report()
