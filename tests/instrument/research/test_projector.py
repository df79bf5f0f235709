"""The classroom projector page."""

from statistics import median

import pytest
from django.test import Client

import scoring
from instrument.research.projector import histograms, views
from instrument.trials.models import Score
from scoring.tasks import get_task
from tests.support import cohorts
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db


def get_projector(client, study, query=""):
    return client.get(f"/admin/classroom/{study.slug}/?{query}")


def submit_answers(study, participant_count, words=None):
    for _ in range(participant_count):
        enrol(study).answer(words)
    run_jobs()


def test_projector_shows_histograms_from_five_participants(admin_client):
    study = create_test_study(build_task_block("rat"))
    submit_answers(study, 3, ["cheese"])
    submit_answers(study, 1, ["marmalade"])
    page = get_projector(admin_client, study)
    assert (page.context["participant_count"], page.context["histograms"]) == (4, [])

    submit_answers(study, 1, ["marmalade"])
    page = get_projector(admin_client, study)
    correct = page.context["histograms"][0]
    assert (correct.low, correct.high, correct.counts) == (0, 1, [2, 0, 0, 0, 0, 0, 0, 0, 0, 3])
    assert "marmalade" not in page.text
    assert not any(str(person) in page.text for person in study.enrolments.all())


def test_projector_draws_equal_bars_for_evenly_spread_scores(admin_client):
    items = [{"prompts": [cue, "moon", "star"], "solutions": ["light"]} for cue in "abcdefghij"]
    item_set = {"slug": "ten", "name": "Ten", "task": "rat", "citation": "", "items": items}
    study = create_test_study(build_task_block(item_set="ten", count=10), item_sets=[item_set])
    for correct_count in range(10):
        participant = enrol(study)
        for index in range(10):
            participant.answer(["light" if index < correct_count else "cake"])
    run_jobs()
    assert get_projector(admin_client, study).context["histograms"][0].counts == [1] * 10


def test_projector_figures_match_independent_calculation(admin_client):
    study = cohorts.create_cohort_study([])

    @cohorts.for_random_examples
    def check_projector(random):
        since = random.choice([0, 3])
        with cohorts.roll_back_afterwards():
            cohort = cohorts.create_cohort(study, random)
            context = get_projector(admin_client, study, f"since={since}").context
        cohort = [record for record in cohort[since:] if record.kind == "real"]
        means = cohorts.compute_means(
            ((index, answer.block, answer.size, name), cohorts.get_score(answer, name))
            for index, record in enumerate(cohort)
            for answer in record.analysed_answers
            for name in get_task(answer.task).headline
        )
        groups = cohorts.group_values(
            ((block, "{}×{}".format(*size) * (block == "second"), name), value)
            for (_, block, size, name), value in means.items()
        )
        expected = {
            key: (cohorts.count_exact_bins(values, 0, 1, 10), 0, 1, pytest.approx(median(values)))
            for key, values in groups.items()
            if len(values) >= 5
        }
        assert context["participant_count"] == len(cohort)
        assert expected == {
            (row.block.name, row.size, row.column.name): (row.counts, row.low, row.high, row.median)
            for row in context["histograms"]
        }

    check_projector()


def test_projector_truncates_to_whole_participants(admin_client, monkeypatch):
    study = create_test_study(build_task_block("rat", count=2))
    participants = [enrol(study) for _ in range(6)]
    for word in ("cheese", "marmalade"):
        for participant in participants:
            participant.answer([word])
    run_jobs()
    monkeypatch.setattr(histograms, "MAX_SCORES", Score.objects.count() - 1)
    page = get_projector(admin_client, study)
    assert page.context["histograms"][0].counts == [0, 0, 0, 0, 0, 5, 0, 0, 0, 0]
    assert "Only those who joined last" in page.text


def test_projector_separates_item_sizes(admin_client):
    study = create_test_study(build_task_block(count=2))
    for _ in range(5):
        person = enrol(study)
        person.answer(["wave", "song"])
        person.answer(["snow", "oven", "stamp"])
    run_jobs()
    charts = get_projector(admin_client, study).context["histograms"]
    medians = {item.size: item.median for item in charts if item.column.name == "divergence"}
    expected = {
        "2×2": scoring.score(["ocean"], ["wave", "song"]).divergence,
        "3×3": scoring.score(["ocean"], ["snow", "oven", "stamp"]).divergence,
    }
    assert medians == pytest.approx(expected)


def test_projector_since_parameter_resets_counts(admin_client):
    study = create_test_study()
    submit_answers(study, 5)
    assert "?since=5" in get_projector(admin_client, study).text
    submit_answers(study, 1)
    page = get_projector(admin_client, study, "since=5")
    assert (page.context["participant_count"], page.context["histograms"]) == (1, [])


@pytest.mark.parametrize(
    ("block", "arms"),
    [({"feedback": "none"}, []), ({"feedback": "end"}, []), ({}, ["control", "feedback"])],
)
def test_projector_hides_scores_that_design_withholds(admin_client, block, arms):
    arm_blocks = [build_task_block("rat", name=arm, arm=arm) for arm in arms]
    study = create_test_study(build_task_block(**block), *arm_blocks, arms=arms)
    submit_answers(study, 5)
    page = get_projector(admin_client, study)
    assert (page.context["participant_count"], page.context["histograms"]) == (5, [])


def test_projector_requires_study_access(client, researcher):
    owner = researcher("owner")
    study = create_test_study(owner=owner)
    assert get_projector(client, study).status_code == 302
    client.force_login(researcher("outsider"))
    assert get_projector(client, study).status_code == 404
    client.force_login(owner)
    assert get_projector(client, study).status_code == 200


def test_projector_link_uses_lan_address(admin_client, settings, monkeypatch):
    study = create_test_study()
    assert "works only on this computer" in get_projector(admin_client, study).text
    settings.LAN = True
    monkeypatch.setattr(views, "list_lan_addresses", lambda: ["192.0.2.7", "198.51.100.9"])
    admin_client.defaults |= {"HTTP_HOST": "localhost"}
    for requested, expected in [("198.51.100.9", "198.51.100.9"), ("other.test", "192.0.2.7")]:
        page = get_projector(admin_client, study, f"address={requested}")
        assert page.context["link"] == f"http://{expected}:80/s/{study.slug}/"


@pytest.mark.parametrize(
    ("host", "address"),
    [("laptop.test", "192.0.2.50"), ("localhost", "192.0.2.50"), ("laptop.test", "127.0.0.1")],
)
def test_lan_mode_serves_only_participant_pages_remotely(settings, admin_user, host, address):
    settings.LAN, settings.ALLOWED_HOSTS = True, ["*"]
    person = ParticipantClient(create_test_study())
    person.client = Client(HTTP_HOST=host, REMOTE_ADDR=address)
    person.client.force_login(admin_user)
    assert person.consent().status_code == 200
    person.answer()
    projector = f"/admin/classroom/{person.study.slug}/"
    for path in ["/admin/", "/admin/login/", "/api/schema/", "/api/score/", projector]:
        assert person.client.get(path).status_code == 403
    local = person.client.get("/admin/", HTTP_HOST="localhost", REMOTE_ADDR="127.0.0.1")
    assert local.status_code == 200
