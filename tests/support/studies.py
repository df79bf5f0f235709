"""Study factories, and an in-process client for the participant API."""

import hashlib
from datetime import timedelta
from itertools import count

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from instrument.jobs.runner import run_job
from instrument.jobs.selectors import filter_due_jobs
from instrument.studies.bootstrap import update_researchers_group
from instrument.studies.designs import create_study
from instrument.studies.models import Enrolment
from instrument.studies.services.lifecycle import open_study
from instrument.trials.models import Trial

ITEMS = {
    "rat": [
        {
            "prompts": ["cottage", "swiss", "cake"],
            "solutions": ["cheese"],
            "n": 1,
            "norms": [{"seconds": 30, "percent_solved": 64}],
        },
        {"prompts": ["cream", "skate", "water"], "solutions": ["ice"], "n": 1},
    ],
    "bridge": [
        {"prompts": ["ocean", "music"], "n": 2},
        {"prompts": ["winter", "kitchen", "letter"], "n": 3},
    ],
    "dat": [{"prompts": [], "n": 10}],
    "aut": [{"prompts": ["brick"]}, {"prompts": ["rope"]}],
}
NOUNS = ["wave", "violin", "cloud", "justice", "carrot", "hammer", "tiger", "sock", "law", "atom"]

_study_numbers = count(1)


def build_task_block(task="bridge", **settings):
    """Return the design of a one-trial block with feedback, overridden by `settings`."""
    block = {"name": task, "kind": "task", "item_set": f"test-{task}", "count": 1}
    return block | {"feedback": "after"} | settings


def create_test_study(*blocks, is_open=True, owner=None, **design):
    blocks = blocks or [build_task_block()]
    item_set_slugs = {block.get("item_set") for block in blocks}
    item_sets = [
        {"slug": f"test-{task}", "name": task, "task": task, "citation": "", "items": items}
        for task, items in ITEMS.items()
        if f"test-{task}" in item_set_slugs
    ]
    defaults = {"format": 1, "title": "A study", "consent": "I agree.", "seed": 1}
    design = defaults | {"blocks": blocks, "item_sets": item_sets} | design
    study = create_study(design, f"study-{next(_study_numbers)}", owner)
    study.waves.update(completed_code="DONE", stopped_code="STOPPED")
    if is_open:
        open_study(study)
    return study


def run_jobs():
    """Run all due jobs in this thread, since no other can see the test's open transaction."""
    while job := filter_due_jobs(timezone.now()).first():
        run_job(job.pk)


def advance_trial_clock(seconds):
    offset = timedelta(seconds=seconds)
    Trial.objects.update(started_at=F("started_at") - offset, deadline=F("deadline") - offset)


class ParticipantClient:
    """The HTTP client of one participant in one study."""

    def __init__(self, study, query=""):
        self.study, self.query, self.client = study, query, Client()

    @property
    def enrolment(self):
        digest = hashlib.sha256(self.client.cookies["bisociate_browser"].value.encode()).hexdigest()
        return Enrolment.objects.get(study=self.study, participant__browsers__digest=digest)

    def post(self, url, data=None):
        return self.client.post(url, data or {}, content_type="application/json")

    def consent(self, **data):
        return self.post(f"/api/studies/{self.study.slug}/consent/?{self.query}", data)

    def start(self, **data):
        return self.post(f"/api/studies/{self.study.slug}/trials/", data)

    def save_draft(self, trial, words, **data):
        url = f"/api/trials/{trial['id']}/draft/"
        return self.client.put(url, {"words": words, **data}, content_type="application/json")

    def submit(self, trial, words, **data):
        return self.post(f"/api/trials/{trial['id']}/response/", {"words": words, **data})

    def get_scores(self, trial):
        return self.client.get(f"/api/trials/{trial['id']}/scores/")

    def answer(self, words=None, **data):
        """Start the next trial, submit `words` (valid ones by default), and return the trial."""
        trial = self.start().json()
        valid_words = [noun for noun in NOUNS if noun not in trial["prompts"]]
        response = self.submit(trial, words or valid_words[: trial["n"] or 3], **data)
        assert response.status_code == 201, response.content
        return trial


def enrol(study, query="", **data):
    participant = ParticipantClient(study, query)
    response = participant.consent(**data)
    assert response.status_code == 200, response.content
    return participant


@pytest.fixture
def researcher(db, django_user_model):
    """Return a factory that creates a member of the researchers' group from a username."""

    def create_researcher(name):
        user = django_user_model.objects.create_user(name, is_staff=True)
        user.groups.add(update_researchers_group())
        return user

    return create_researcher
