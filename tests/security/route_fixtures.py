"""A study with a row of every model, and a client for every role."""

from copy import deepcopy
from types import SimpleNamespace

from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from rest_framework.authtoken.models import Token

from instrument.items.models import Norm
from instrument.jobs.models import Job
from instrument.jobs.sweeper import record_heartbeat
from instrument.rating.services.collection import collect_answers
from instrument.research.models import Export
from instrument.scorer.models import Upload
from instrument.studies.bootstrap import update_researchers_group
from instrument.studies.models import Study
from instrument.studies.services.lifecycle import open_study
from instrument.trials.models import Response
from tests.security.response_checks import read_validated_body
from tests.support.admin import create_signed_in_client, submit_form
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

_QUESTION = {"name": "job", "kind": "text", "text": "Your job?"}


class RollbackClient:
    def __init__(self, client, token=None):
        self.client, self.cookies = client, client.cookies
        self.headers = {"Authorization": f"Token {token}"} if token else {}

    def send_request(self, method, url, data=None):
        """Return the response, with `body` and `write_statements`, and roll back its writes."""
        options = {"content_type": "application/json"} if url.startswith("/api/") else {}
        send = getattr(self.client, method.lower())
        return self._send_and_roll_back(lambda: send(url, data, headers=self.headers, **options))

    def submit_form(self, url, changes):
        return self._send_and_roll_back(lambda: submit_form(self.client, url, changes))

    def _send_and_roll_back(self, send):
        self.client.cookies = deepcopy(self.cookies)
        record_heartbeat()  # /health fails if the last heartbeat expires during a slow test.
        connection.queries_log.clear()
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = send()
            response.body = read_validated_body(response)
            transaction.set_rollback(True)
        write_verbs = ("INSERT", "UPDATE", "DELETE")
        response.write_statements = [
            query["sql"] for query in queries if query["sql"].startswith(write_verbs)
        ]
        response.query_count = len(queries)
        return response


def create_route_fixtures():
    users = _create_users()
    owner = users["owner"]
    free_play_study = create_test_study()
    player = enrol(free_play_study)
    Study.objects.filter(pk=free_play_study.pk).update(purpose=Study.Purpose.PLAY)
    study = create_test_study(
        {"name": "about", "kind": "questionnaire", "questions": [_QUESTION]},
        build_task_block(ask_self_rating=True),
        build_task_block("rat", name="hidden-purpose", seconds=3600),  # Outlasts a slow test.
        owner=owner,
        platform="prolific",
        is_open=False,
    )
    study.slug = "owners-link"
    study.save()
    study.waves.update(sona_credit_token="credit-token")
    open_study(study)
    draft = create_test_study(build_task_block(name="hidden-purpose"), owner=owner, is_open=False)
    for shared_study in (study, draft):
        shared_study.team.add(users["teammate"])

    participant = ParticipantClient(study, "PROLIFIC_PID=recruit7")
    participant.client = player.client
    participant.consent()
    answers = {"block": study.blocks.first().pk, "q-job": "lighthouse keeper"}
    participant.client.post(study.get_absolute_url(), answers)
    answered_trial = participant.answer(["marmalade", "violin"])
    open_trial = participant.start().json()
    participant.save_draft(open_trial, ["gooseberry"])
    other = enrol(study, "PROLIFIC_PID=recruit8")
    study.waves.get().payments.create(recruitment_id="recruit7", outcome="completed")

    panel = study.panels.create(task="bridge")
    panel.raters.add(users["rater"])
    collect_answers(panel)
    clients = {name: create_signed_in_client(user) for name, user in users.items()}
    create_export_and_upload(clients["owner"], study)
    tokens = {name: Token.objects.create(user=user).key for name, user in users.items()}
    clients |= {"stranger": Client(), "participant": participant.client, "other": other.client}

    norm, enrolment = Norm.objects.first(), participant.enrolment
    rows = {
        **{"study": study, "draft": draft, "block": draft.blocks.get(), "enrolment": enrolment},
        **{"norm": norm, "item": norm.item, "item_set": norm.item.item_set, "panel": panel},
        **{"scoring": study.scorings.get(), "entry": study.audit_entries.first(), "user": owner},
        **{model.__name__.lower(): model.objects.first() for model in (Response, Job, Group)},
        **{"export": Export.objects.get(), "upload": Upload.objects.get()},
        "study_type": ContentType.objects.get_for_model(Study),
    }
    names = {name: row.pk for name, row in rows.items()}
    names |= {"slug": study.slug, "play": free_play_study.slug, "trial": answered_trial["id"]}
    names |= {"open_trial": open_trial["id"], "token": tokens["owner"]}
    names |= {"code": enrolment.participant.code, "pseudonym": str(enrolment)}
    role_clients = {
        name: RollbackClient(client, tokens.get(name)) for name, client in clients.items()
    }
    return SimpleNamespace(names=names, role_clients=role_clients)


def _create_users():
    group = update_researchers_group()
    users = {"rater": User.objects.create_user("rater")}
    users["operator"] = User.objects.create_superuser("operator")
    for name in ("owner", "teammate", "outsider"):
        users[name] = User.objects.create_user(name, is_staff=True)
        users[name].groups.add(group)
    return users


def create_export_and_upload(client, study):
    file = SimpleUploadedFile("own-file.csv", b"cues,response\ncottage/swiss/cake,cheese\n")
    options = {"task": "rat", "space": "minilm", "result_format": "csv"}
    client.post("/admin/scorer/upload/add/", options | {"source": file}, follow=True)
    client.post("/admin/research/export/add/", {"study": study.pk}, follow=True)
    run_jobs()
