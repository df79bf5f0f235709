"""Blind rating: panels, the rater's page, agreement and exports."""

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from instrument.rating.models import DistinctAnswer, Panel, Rating
from instrument.rating.services import collection
from instrument.rating.services.ratings import filter_unrated_answers
from instrument.simulation.services import simulate_participants
from instrument.studies.services.withdrawal import erase_enrolment
from scoring.originality.custom.ratings import read_ratings
from tests.support.admin import submit_form
from tests.support.exports import export_study
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


class RaterClient:
    def __init__(self, panel, name):
        self.user, self.client = User.objects.create_user(name), Client()
        self.url = reverse("rating:rate", args=[panel.pk])
        panel.raters.add(self.user)
        self.client.force_login(self.user)

    def get_next_answer(self):
        return self.client.get(self.url).context["answer"]

    def post_rating(self, answer, **data):
        return self.client.post(self.url, {"answer": answer.key, **data}, follow=True)

    def rate_all(self, values):
        while answer := self.get_next_answer():
            self.post_rating(answer, value=values[answer.text])


def create_panel(*answers, task="aut", **settings):
    study = create_test_study(build_task_block(task), **settings)
    participants = [enrol(study) for _ in answers]
    for participant, words in zip(participants, answers, strict=True):
        participant.answer(words)
    return Panel.objects.create(study=study, task=task), participants


def test_ratings_of_distinct_ideas_reach_export_and_training_data(tmp_path):
    panel, _ = create_panel(["A  Doorstop!", "", "a hat"], ["a doorstop", "xqz"], [""])
    RaterClient(panel, "ann").rate_all({"a doorstop": 1, "a hat": 4, "xqz": 0})
    RaterClient(panel, "bob").rate_all({"a doorstop": 2, "a hat": 0, "xqz": 0})
    enrol(panel.study).answer(["a hat"])
    bundle = export_study(panel.study, tmp_path)

    columns = ("word", "rating_mean", "rating_count", "rating_invalid")
    assert [tuple(map(row.get, columns)) for row in bundle.read_table("words")] == [
        ("A  Doorstop!", "1.5", "2", "0"),
        ("a hat", "4.0", "2", "1"),
        ("a doorstop", "1.5", "2", "0"),
        ("xqz", "", "2", "2"),
        ("a hat", "4.0", "2", "1"),
    ]
    key = bundle.read_table("words")[0]["rated_answer"]
    ratings = [row for row in bundle.read_table("ratings") if row["rated_answer"] == key]
    assert [(row["rater"], row["rating"]) for row in ratings] == [("1", "1"), ("2", "2")]
    [brick] = read_ratings(bundle.extract("training/aut-ratings.csv", tmp_path))
    assert (brick.name, brick.raters) == ("brick", ["rater1", "rater2"])
    assert sorted(zip(brick.responses, brick.ratings.tolist(), strict=True)) == [
        *[("a doorstop", [1, 2])] * 2,
        *[("a hat", [4, 0])] * 2,
        ("xqz", [0, 0]),
    ]


def test_bridge_is_rated_once_regardless_of_word_order(tmp_path):
    panel, _ = create_panel(
        ["wave", "violin"], ["violin", "wave"], ["whale", "song"], task="bridge"
    )
    RaterClient(panel, "ann").rate_all({"violin, wave": 2, "song, whale": 5})
    rows = export_study(panel.study, tmp_path).read_table("responses")
    assert [row["rating_mean"] for row in rows] == ["2.0", "2.0", "5.0"]
    assert Rating.objects.count() == 2


def test_rating_page_is_blind_and_escapes_text():
    panel, [participant] = create_panel(["a <b>bold</b> hat"], title="Feedback helps")
    rater = RaterClient(panel, "ann")
    page = rater.client.get(rater.url).text + rater.client.get(reverse("rating:panels")).text
    assert "a &lt;b&gt;bold&lt;/b&gt; hat" in page
    assert not [
        identifier
        for identifier in (str(participant.enrolment), "Feedback helps")
        if identifier in page
    ]


def test_answer_order_is_stable_and_differs_by_rater():
    ideas = [f"use {number}" for number in range(30)]
    panel, _ = create_panel(ideas)
    collection.collect_answers(panel)
    users = [RaterClient(panel, name).user for name in ("ann", "bob")]
    first, second, repeated = (
        [answer.text for answer in filter_unrated_answers(panel, user)]
        for user in [*users, users[0]]
    )
    assert sorted(first) == sorted(second) == sorted(ideas)
    assert ideas != first != second
    assert first == repeated


def test_rating_and_undo_are_idempotent_and_validated():
    panel, _ = create_panel(["a hat", "a drum", "a step"])
    rater = RaterClient(panel, "ann")
    first = rater.get_next_answer()
    rater.post_rating(first, value=3)
    second = rater.post_rating(first, value=3).context["answer"]
    rater.post_rating(second, value=5)
    for _ in range(2):
        assert rater.post_rating(second, undo="").context["answer"] == second
    for invalid_value in ("6", "-1", "2.5", ""):
        assert rater.post_rating(second, value=invalid_value).status_code == 400
    assert list(Rating.objects.values_list("answer", "value")) == [(first.pk, 3)]


def test_rating_page_admits_only_raters_of_open_panel(client):
    panel, _ = create_panel(["a hat"])
    rater, other_rater = RaterClient(panel, "ann"), RaterClient(create_panel(["a drum"])[0], "bob")
    answer = rater.get_next_answer()
    assert client.get(rater.url).url.startswith(reverse("rating:login"))
    assert other_rater.client.get(rater.url).status_code == 404
    other_rater.post_rating(answer, value=1)
    assert rater.client.get(reverse("admin:rating_panel_changelist")).status_code == 302
    Panel.objects.update(is_open=False)
    assert rater.post_rating(answer, value=1).status_code == 403
    assert not Rating.objects.exists()


def test_rating_page_explains_closed_and_deleted_panel():
    panel, _ = create_panel(["a hat"])
    rater = RaterClient(panel, "ann")
    answer = rater.get_next_answer()
    Panel.objects.update(is_open=False)
    text = rater.post_rating(answer, value=1).text
    assert "This panel is closed" in text
    assert "was not saved" in text
    panel.delete()
    text = rater.client.get(rater.url).text
    assert "You are not on this panel" in text
    assert "See your panels" in text


def test_real_panel_excludes_practice_and_simulated_answers():
    study = create_test_study(
        build_task_block("aut", name="try", practice=True),
        build_task_block("aut", selection="sampled"),
    )
    list(simulate_participants(study, 2))
    real_panel, simulated_panel = (
        study.panels.create(task="aut", simulated=is_simulated) for is_simulated in (False, True)
    )
    assert RaterClient(real_panel, "ann").get_next_answer() is None
    assert RaterClient(simulated_panel, "bob").get_next_answer()
    assert set(simulated_panel.answers.values_list("prompts", flat=True)) == {"rope"}


def test_collection_of_many_answers_runs_as_job(monkeypatch):
    monkeypatch.setattr(collection, "BATCH_SIZE", 2)
    panel, _ = create_panel(["a hat"], ["a drum"], ["a step"])
    rater = RaterClient(panel, "ann")
    assert "being gathered" in rater.client.get(rater.url).text
    run_jobs()
    assert rater.client.get(rater.url).context["total"] == 3


def test_erasure_deletes_answers_unique_to_participant():
    panel, [withdrawer, _] = create_panel(["a doorstop", "my own", "my own"], ["a doorstop"])
    rater = RaterClient(panel, "ann")
    rater.rate_all({"a doorstop": 1, "my own": 5})
    erased_answer = DistinctAnswer.objects.get(text="my own")
    erase_enrolment(withdrawer.enrolment)
    rater.post_rating(erased_answer, value=4)
    assert [answer.text for answer in DistinctAnswer.objects.all()] == ["a doorstop"]
    assert [rating.value for rating in Rating.objects.all()] == [1]


def test_panel_page_shows_progress_and_agreement_after_rater_deletion(admin_client):
    ideas = ["a hat", "a drum", "a step", "a boat", "xqz"]
    panel, _ = create_panel(ideas)
    ratings = {"ann": [1, 2, 4, 5, 0], "bob": [2, 2, 5, 4, 0]}
    for name, values in ratings.items():
        RaterClient(panel, name).rate_all(dict(zip(ideas, values, strict=True)))
    RaterClient(panel, "cyd")
    User.objects.get(username="bob").delete()
    page = admin_client.get(reverse("admin:rating_panel_change", args=[panel.pk]))
    counts = [(progress["rated"], progress["invalid"]) for progress in page.context["raters"]]
    assert counts == [(5, 1), (5, 1), (0, 0)]
    correlation = np.corrcoef(ratings["ann"][:4], ratings["bob"][:4])[0, 1]
    assert f"<td>{correlation:.2f}</td><td>4</td>" in page.text
    # Expected from mean squares of 5.125 for answers, 0.125 for raters and 0.4583 for error.
    assert page.context["agreement"].icc_single == pytest.approx(0.8615, abs=1e-4)


@pytest.mark.parametrize("role", ["owner", "teammate", "outsider"])
def test_panel_admin_is_restricted_to_study_team(client, researcher, role):
    users = {name: researcher(name) for name in ("owner", "teammate", "outsider")}
    panel, _ = create_panel(["a hat"], owner=users["owner"], title="Hidden title")
    panel.study.team.add(users["teammate"])
    client.force_login(users[role])
    is_allowed = role != "outsider"
    for view in ("change", "delete", "download"):
        response = client.get(reverse(f"admin:rating_panel_{view}", args=[panel.pk]))
        assert (response.status_code == 200) == is_allowed
    for view in ("changelist", "add"):
        assert (
            "Hidden title" in client.get(reverse(f"admin:rating_panel_{view}")).text
        ) == is_allowed
    data = {"study": panel.study_id, "task": "bridge", "new_rater": "ann"}
    client.post(reverse("admin:rating_panel_add"), data | {"new_password": "violet kettle 9"})
    assert User.objects.filter(username="ann", is_staff=False).exists() == is_allowed


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"new_rater": "Admin", "new_password": "violet kettle 9"}, "is taken"),
        ({"new_rater": "ann"}, "Give the new rater a password"),
        ({"new_rater": "ann", "new_password": "short"}, "too short"),
        ({"task": "aut"}, "already has a panel"),
    ],
)
def test_panel_form_rejects_invalid_input(admin_client, data, message):
    panel, _ = create_panel()
    data = {"study": panel.study_id, "task": "bridge"} | data
    assert message in admin_client.post(reverse("admin:rating_panel_add"), data).text
    assert (Panel.objects.count(), User.objects.count()) == (1, 1)


def test_panel_list_filters_by_study_and_prefills_form(admin_client):
    create_panel()
    study = create_test_study()
    changelist = admin_client.get(reverse("admin:rating_panel_changelist"), {"study": study.pk})
    assert changelist.context["cl"].result_count == 0
    add_url = reverse("admin:rating_panel_add", query={"study": study.pk})
    assert add_url in changelist.text
    submit_form(admin_client, add_url, {"task": "aut"})
    assert study.panels.get().task == "aut"


def test_rating_from_cached_page_can_return_to_earlier_value():
    """The browser's Back button restores the page with its original CSRF token."""
    panel, _ = create_panel(["a hat"])
    rater = RaterClient(panel, "ann")
    page = rater.client.get(rater.url).context
    for value in (3, 4, 3):
        rater.post_rating(page["answer"], value=value, csrfmiddlewaretoken=str(page["csrf_token"]))
        assert Rating.objects.get().value == value
