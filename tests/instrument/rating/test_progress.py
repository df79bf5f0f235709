"""A rating panel's figures, against textbook formulas over the drawn ratings."""

from itertools import combinations
from statistics import correlation, mean

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from instrument.rating.services.collection import collect_answers
from instrument.rating.services.ratings import save_rating
from instrument.trials.models import Response
from tests.support.admin import create_signed_in_client
from tests.support.cohorts import for_random_examples, roll_back_afterwards
from tests.support.studies import build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db

IDEAS = [f"use {index}" for index in range(9)]


def compute_iccs(rows):
    """Return the model and both ICCs (Shrout & Fleiss, 1979) of `rows`: values by rater."""
    raters = {name for row in rows for name in row}
    values = [value for row in rows for value in row.values()]
    n, grand_mean = len(rows), mean(values)
    ss_total = sum((value - grand_mean) ** 2 for value in values)
    ss_rows = sum(len(row) * (mean(row.values()) - grand_mean) ** 2 for row in rows)
    between = ss_rows / (n - 1)
    if any(row.keys() != raters for row in rows):
        within = (ss_total - ss_rows) / (len(values) - n)
        k = (len(values) - sum(len(row) ** 2 for row in rows) / len(values)) / (n - 1)
        return "one-way", (between - within) / (between + (k - 1) * within), 1 - within / between
    k = len(raters)
    ss_raters = sum(n * (mean(row[name] for row in rows) - grand_mean) ** 2 for name in raters)
    judges, error = ss_raters / (k - 1), (ss_total - ss_rows - ss_raters) / ((n - 1) * (k - 1))
    single = (between - error) / (between + (k - 1) * error + k * (judges - error) / n)
    return "two-way", single, (between - error) / (between + (judges - error) / n)


def draw_ratings(random, names):
    """Return each rater's values by text. The raters roughly agree."""
    gap_rate = random.choice([0, 0.15])
    return {
        name: {
            text: 0 if random.random() < gap_rate else min(index % 5 + random.randint(1, 2), 5)
            for index, text in enumerate([*IDEAS, "replaced draft"])
            if random.random() >= gap_rate
        }
        for name in names
    }


def test_panel_figures_match_independent_calculation(admin_client):
    panel = create_test_study(build_task_block("aut")).panels.create(task="aut")
    enrol(panel.study).answer(IDEAS)
    replaced = enrol(panel.study).answer([IDEAS[0].upper(), "replaced draft"])
    collect_answers(panel)
    Response.objects.filter(trial=replaced["id"]).update(counts=False)
    keys = dict(panel.answers.values_list("text", "key"))
    users = {name: User.objects.create_user(name) for name in ("ann", "bob", "cyd")}
    panel.raters.add(*users.values())
    rater_client = create_signed_in_client(users["ann"])

    @for_random_examples
    def check_figures(random):
        ratings = draw_ratings(random, random.sample(sorted(users), random.randint(2, 3)))
        with roll_back_afterwards():
            for name, values in ratings.items():
                for text, value in values.items():
                    save_rating(panel, users[name], keys[text], value)
                values.pop("replaced draft", None)
            page = admin_client.get(reverse("admin:rating_panel_change", args=[panel.pk])).context
            rater_page = rater_client.get(reverse("rating:rate", args=[panel.pk])).context

        assert page["answers"] == rater_page["total"] == len(IDEAS)
        assert rater_page["done"] == len(ratings.get("ann", {}))
        assert {str(row["user"]): (row["rated"], row["invalid"]) for row in page["raters"]} == {
            name: (len(given := [*ratings.get(name, {}).values()]), given.count(0))
            for name in users
        }
        rows = [
            {name: values[text] for name, values in ratings.items() if values.get(text)}
            for text in IDEAS
        ]
        pairs = {(str(first.user), str(second.user)): pair for first, second, pair in page["pairs"]}
        assert list(pairs) == list(combinations(ratings, 2))
        for names, pair in pairs.items():
            columns = [[row[name] for row in rows if row.keys() >= set(names)] for name in names]
            is_defined = len(columns[0]) >= 3 and all(len(set(column)) > 1 for column in columns)
            assert pair.n == len(columns[0])
            assert pair.r == (pytest.approx(correlation(*columns)) if is_defined else None)
        shared, agreement = [row for row in rows if len(row) >= 2], page["agreement"]
        assert agreement.n == len(shared)
        if len(shared) >= 3:
            actual = (agreement.model, agreement.icc_single, agreement.icc_average)
            assert actual == pytest.approx(compute_iccs(shared))

    check_figures()
