"""Tests of simulating participants."""

import os
import subprocess
import sys
from collections import Counter
from random import Random
from statistics import correlation, fmean

import pytest

from instrument.jobs.models import Job
from instrument.simulation import services
from instrument.simulation.answers import ResponseGenerator
from instrument.simulation.services import request_simulation, simulate_participants
from instrument.studies.models import Payment, QuestionAnswer
from instrument.studies.services.lifecycle import close_study
from instrument.trials.models import Response, Score
from scoring.errors import ScoringError
from tests.support.exports import ExportBundle, export_study
from tests.support.site import ROOT
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db

SURVEY = {
    "name": "survey",
    "kind": "questionnaire",
    "questions": [{"name": "age", "kind": "number", "text": "Age?", "minimum": 18, "maximum": 99}],
}


def get_words_and_times(study):
    responses = Response.objects.filter(trial__enrolment__study=study).order_by("pk")
    return list(responses.values_list("words", "browser_ms"))


@pytest.mark.parametrize("state", ["draft", "closed"])
def test_simulation_covers_every_task_arm_and_wave(state, tmp_path):
    study = create_test_study(
        build_task_block("rat", count=2, seconds=30),
        *(build_task_block(arm=arm, count=2) for arm in "ab"),
        SURVEY,
        build_task_block("dat", wave=2),
        build_task_block("aut", wave=2),
        arms=["a", "b"],
        waves=[{}, {"number": 2, "days_after": 7}],
        is_open=state != "draft",
    )
    if state == "closed":
        close_study(study)
    list(simulate_participants(study, 12))

    assert export_study(study, tmp_path).read_table("participants") == []
    assert Score.objects.count() == Response.objects.count()
    bundle = export_study(study, tmp_path, "--include-simulated")
    participants, rows = bundle.read_table("participants"), bundle.read_table("responses")
    assert [participant["simulated"] for participant in participants] == ["TRUE"] * 12
    arms = Counter(participant["arm"] for participant in participants)
    assert abs(arms["a"] - arms["b"]) <= 1
    for participant in (row for row in participants if row["status"] == "completed"):
        own_rows = [row for row in rows if row["participant"] == participant["participant"]]
        assert [row["task"] for row in own_rows] == ["rat", "rat", "bridge", "bridge", "dat", "aut"]
        received = [row["received_at"] for row in own_rows]
        timestamps = [participant["enrolled_at"], *received, participant["ended_at"]]
        assert timestamps == sorted(timestamps)
    assert {row["wave"] for row in rows} == {"1", "2"}
    assert not [row["problem"] for row in rows if row["problem"] and row["timed_out"] == "FALSE"]
    assert fmean(float(row["alignment"]) for row in rows if row["task"] == "bridge") > 0.8
    assert all(18 <= int(answer.value) <= 99 for answer in QuestionAnswer.objects.all())


def test_simulation_is_deterministic_and_uses_no_quota():
    studies = [create_test_study(seed=seed, quota=1) for seed in (1, 1, 2)]
    for study in studies:
        list(simulate_participants(study, 3))
    first, same_seed, other_seed = map(get_words_and_times, studies)
    assert first == same_seed != other_seed
    assert not Payment.objects.exists()
    assert enrol(studies[0]).enrolment.number == 0


@pytest.mark.parametrize("percent", [10, 64])
def test_simulated_solve_rate_follows_norm_and_ability(space, percent):
    norms = [{"seconds": 30, "percent_solved": percent}]
    item = {"prompts": ["cottage", "swiss", "cake"], "solutions": ["cheese"], "norms": norms}
    generator, random = ResponseGenerator(space), Random(1)
    abilities = [random.gauss(0, 1) for _ in range(2000)]
    solved = [
        generator.generate_answer("rat", item, 30, z, random)[0] == ["cheese"] for z in abilities
    ]
    assert 100 * fmean(solved) == pytest.approx(percent, abs=3)
    assert correlation(abilities, solved) > 0.2


def test_simulation_job_resumes_on_retry(monkeypatch):
    study = create_test_study()
    job, score_and_log = request_simulation(study, 5, None), services._score_and_log_feedback

    def fail_on_second_participant(*arguments):
        if study.enrolments.count() == 2:
            raise OSError
        score_and_log(*arguments)

    monkeypatch.setattr(services.scores, "RESPONSES_PER_BATCH", 1)
    monkeypatch.setattr(services, "_score_and_log_feedback", fail_on_second_participant)
    run_jobs()
    assert study.enrolments.count() == 2
    Job.objects.update(due_at=job.created_at)
    run_jobs()
    assert (study.enrolments.count(), Score.objects.count()) == (5, 5)


@pytest.mark.parametrize("count", [0, -1, 10**6])
def test_request_simulation_rejects_count_out_of_range(count):
    with pytest.raises(ScoringError, match="from 1 to"):
        request_simulation(create_test_study(), count, None)


def test_simulate_and_export_commands_run_without_server(tmp_path, space):
    def run_command(*arguments):
        home = {"BISOCIATE_HOME": str(tmp_path / "home"), "DATABASE_URL": ""}
        environment = os.environ | home | {"DJANGO_SETTINGS_MODULE": "instrument.settings"}
        command = [sys.executable, ROOT / "manage.py", *arguments]
        subprocess.run(command, env=environment, cwd=tmp_path, check=True)

    run_command("simulate", "demo", "--participants", "3")
    run_command("export", "demo", "-o", "pilot.zip", "--include-simulated")
    with ExportBundle(tmp_path / "pilot.zip") as bundle:
        assert len(bundle.read_table("participants")) == 3
        assert {row["task"] for row in bundle.read_table("responses")} == {"rat", "bridge"}
