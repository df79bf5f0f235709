"""Idempotency of every route: each write is sent twice. A route without a rule fails the tests."""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver, resolve

from instrument.infrastructure.idempotency.models import Submission
from instrument.items.bundled import load_bundled_items
from instrument.jobs.models import Job
from instrument.rating.models import DistinctAnswer
from instrument.scorer.models import Upload
from instrument.studies.designs import serialize_design
from instrument.studies.models import Payment, Study, Wave
from instrument.trials.models import Response, Trial
from participants.models import Browser, Participant
from scoring.spaces import DEFAULT_SPACE
from tests.security.route_fixtures import create_route_fixtures
from tests.security.test_routes import ADMIN_TABLES, STUDY_URL, iter_routes
from tests.support.admin import parse_form_values

pytestmark = pytest.mark.django_db

PASSWORD, NEW_PASSWORD = "correct horse battery", "another long phrase"
NEW_PASSWORDS = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
ITEM_FILE = ("items.csv", b"cues,solution\nsalt/deep/foam,sea\n")
ANSWER_FILE = ("answers.csv", b"cues,response\ncottage/swiss/cake,cheese\n")
OVERVIEW_URL = f"{STUDY_URL}/overview/"


@dataclass(frozen=True)
class Write:
    """A request that changes something. Strings are formatted with the fixtures' names.

    `values` override those of the form at `page`, by default `url`; a tuple is a file. With
    `preview`, those values are posted first, and the form is the confirmation page that follows.
    """

    role: str
    url: str
    values: dict = field(default_factory=dict)
    page: str = ""
    preview: dict | None = None
    method: str = "POST"
    repeat_status: int | None = None  # If it differs from the first response's.
    prepare: Callable[[dict], object] | None = None


def close_studies(names):
    Study.objects.filter(pk=names["study"]).update(state="closed")


def expire_browser_links(names):
    Participant.objects.update(recruitment_id="")
    Browser.objects.update(proof=Browser.Proof.EXPIRED)


def fail_jobs(names):
    Job.objects.update(status=Job.Status.FAILED, error="Failed.")
    Payment.objects.update(credit_job=names["job"])
    Upload.objects.update(result="", problem="Failed.")


def skip_questionnaire(names):
    Study.objects.get(pk=names["study"]).blocks.filter(kind="questionnaire").delete()


def answer_rat_item(names):
    trial = Trial.objects.get(pk=names["open_trial"])
    Response.objects.filter(pk=names["response"]).update(trial=trial)


WRITES = [
    # Participants
    Write("other", "/code/", {"code": "{code}", "confirm": ""}),
    Write("stranger", "/s/{slug}/consent/?PROLIFIC_PID=newcomer"),
    Write("other", "/s/{slug}/", {"q-job": "baker"}),
    Write("participant", "/s/{slug}/stop/"),
    Write("participant", "/s/{slug}/erase/"),
    Write("participant", "/s/{slug}/hand-over/"),
    Write(
        "participant", "/s/{slug}/who/", {"new": ""}, page="/code/", prepare=expire_browser_links
    ),
    Write("participant", "/s/{play}/new/", {"m": 2, "n": 2}, prepare=close_studies),
    Write(
        "stranger",
        "/api/studies/{slug}/consent/?PROLIFIC_PID=new",
        page="/s/{slug}/?PROLIFIC_PID=new",
    ),
    Write("other", "/api/studies/{slug}/trials/", prepare=skip_questionnaire),
    Write("participant", "/api/trials/{open_trial}/draft/", {"words": ["a"]}, method="PUT"),
    Write(
        "participant",
        "/api/trials/{open_trial}/response/",
        {"words": ["cheese"]},
        repeat_status=200,
    ),
    Write("participant", "/api/trials/{trial}/rating/", {"rating": 50}, repeat_status=409),
    # Accounts
    Write("stranger", "/admin/login/", {"username": "owner", "password": PASSWORD}),
    Write("stranger", "/rate/login/", {"username": "rater", "password": PASSWORD}),
    Write("owner", "/admin/logout/", page="/admin/"),
    Write("rater", "/rate/logout/", page="/rate/"),
    Write(
        "owner",
        "/admin/password_change/",
        {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD},
    ),
    Write("owner", "/admin/scorer/apitoken/"),
    Write("operator", "/admin/researchers/add/", {"username": "new", **NEW_PASSWORDS}),
    Write("operator", "/admin/auth/user/add/", {"username": "new", **NEW_PASSWORDS}),
    Write(
        "operator",
        "/admin/auth/user/{user}/password/",
        {"usable_password": "true", **NEW_PASSWORDS},
    ),
    Write("operator", "/admin/auth/user/{user}/change/", {"first_name": "Ada"}),
    Write("operator", "/admin/auth/group/add/", {"name": "New"}),
    Write("operator", "/admin/auth/group/{group}/change/", {"name": "New"}),
    # Studies
    Write("owner", "/admin/studies/study/add/", {"title": "New", "slug": "new"}),
    Write("owner", "/admin/studies/load/", {"slug": "new", "file": ("design.json", "{design}")}),
    Write(
        "owner",
        "/admin/studies/example/",
        {"slug": "new"},
        prepare=lambda names: load_bundled_items(),
    ),
    Write("owner", "/admin/studies/erase/", {"study": "{study}"}, preview={"who": "recruit7"}),
    Write("owner", "/admin/studies/study/{draft}/open/"),
    Write("owner", f"{STUDY_URL}/change/", {"quota": 5}),
    Write("owner", f"{STUDY_URL}/clone/", {"slug": "new"}),
    Write("owner", f"{STUDY_URL}/close/"),
    Write("owner", f"{STUDY_URL}/pause/", page=OVERVIEW_URL),
    Write("owner", f"{STUDY_URL}/preview/", page=OVERVIEW_URL),
    Write("owner", f"{STUDY_URL}/simulate/", page=OVERVIEW_URL),
    Write("owner", f"{STUDY_URL}/clear/", page=OVERVIEW_URL),
    Write("owner", f"{STUDY_URL}/credits/", page=f"{STUDY_URL}/recruitment/", prepare=fail_jobs),
    Write(
        "owner",
        f"{STUDY_URL}/submissions/",
        preview={"ids": "recruit7", "wave": "{wave}", "status": "returned"},
    ),
    Write("owner", f"{STUDY_URL}/forget-ids/", {"slug": "{slug}"}, prepare=close_studies),
    Write("owner", f"{STUDY_URL}/accept/", {"response": "{response}"}, prepare=answer_rat_item),
    Write("owner", f"{STUDY_URL}/scorings/", {"space": DEFAULT_SPACE}),
    Write("owner", f"{STUDY_URL}/scorings/{{scoring}}/", page=f"{STUDY_URL}/scorings/"),
    Write("owner", "/admin/studies/block/add/?study={draft}&kind=break", {"name": "a", "wave": 1}),
    Write("owner", "/admin/studies/block/{block}/change/", {"title": "New"}),
    Write("owner", "/admin/research/export/add/?study={study}"),
    Write("owner", "/admin/rating/panel/add/?study={study}", {"task": "aut"}),
    Write("owner", "/admin/rating/panel/{panel}/change/", {"instructions": "New"}),
    Write("rater", "/rate/{panel}/", {"answer": "{answer}", "value": 3}),
    # Items and uploads
    Write("owner", "/admin/items/generate/", {"name": "New", "count": 1, "space": DEFAULT_SPACE}),
    Write("owner", "/admin/items/itemset/import/", preview={"name": "New", "file": ITEM_FILE}),
    Write("owner", "/admin/items/itemset/add/", {"name": "New", "slug": "new", "task": "rat"}),
    Write("owner", "/admin/items/itemset/{item_set}/change/", {"name": "New"}),
    Write(
        "owner",
        "/admin/items/item/add/",
        {"item_set": "{item_set}", "prompts": "salt, deep, foam", "solutions": "sea"},
    ),
    Write("owner", "/admin/items/item/{item}/change/", {"norms-0-percent_solved": 5}),
    Write("owner", "/admin/items/norm/add/", {"item": "{item}", "seconds": 7, "percent_solved": 5}),
    Write("owner", "/admin/items/norm/{norm}/change/", {"percent_solved": 5}),
    Write("owner", "/admin/scorer/upload/add/", {"source": ANSWER_FILE, "task": "rat"}),
    Write("owner", "/admin/scorer/upload/{upload}/change/", {"sheet": "a"}, prepare=fail_jobs),
    Write(
        "operator",
        "/admin/jobs/job/",
        {"action": "retry_failed", "_selected_action": "{job}"},
        prepare=fail_jobs,
    ),
    # Deletions
    Write("owner", "/admin/studies/study/{draft}/delete/"),
    Write("owner", "/admin/studies/block/{block}/delete/"),
]
for role, table, row in [
    ("owner", "research/export", "{export}"),
    ("owner", "rating/panel", "{panel}"),
    ("owner", "scorer/upload", "{upload}"),
    ("owner", "items/itemset", "{item_set}"),
    ("owner", "items/item", "{item}"),
    ("owner", "items/norm", "{norm}"),
    ("operator", "auth/user", "{outsider}"),
    ("operator", "auth/group", "{group}"),
]:
    selection = {"action": "delete_selected", "_selected_action": row}
    WRITES += [
        Write(role, f"/admin/{table}/{row}/delete/"),
        Write(role, f"/admin/{table}/", preview=selection),
    ]

# Routes on which a POST changes nothing, except that a download is logged each time.
READ_ONLY_ROUTES = {
    *("", "health", "rate/", "trials/<uuid:trial_id>/", "api/trials/<uuid:trial_id>/scores/"),
    *(f"s/<slug:slug>/{page}" for page in ("you/", "summary/", "answers.json")),
    *("api/docs/", "api/schema/", "api/score/"),
    *("admin/", "admin/autocomplete/", "admin/jsi18n/", "admin/password_change/done/"),
    *("admin/(?P<url>.*)$", "admin/r/<path:content_type_id>/<path:object_id>/"),
    *("admin/studies/study/", "admin/studies/block/", "admin/classroom/<slug:slug>/"),
    *(
        f"admin/studies/study/<int:pk>/{page}"
        for page in (
            *("overview/", "recruitment/", "results/", "rating/"),
            *("design.json", "payments.csv", "invite/<int:number>.csv"),
        )
    ),
    *(
        f"admin/{table}/{page}"
        for table in ("studies/auditentry", "studies/enrolment", "trials/response", "jobs/job")
        for page in ("", "add/", "<path:object_id>/change/", "<path:object_id>/delete/")
    ),
    *(
        f"admin/{table}/<path:object_id>/{page}"
        for table, *_ in ADMIN_TABLES
        for page in ("", "history/")
    ),
    r"admin/items/itemset/(\d+)/export\.(csv|xlsx)$",
    "admin/rating/panel/<int:pk>/ratings.csv",
    "admin/research/export/<path:object_id>/change/",
    "admin/research/export/<uuid:pk>/download/",
    "admin/scorer/upload/<uuid:pk>/result/",
}
# A repeated sign-in renews its proof, and any page of a study records the current block.
VOLATILE_COLUMNS = {"proved_at", "last_block"}


@pytest.fixture
def route_fixtures():
    route_fixtures = create_route_fixtures()
    for user in User.objects.filter(username__in=["owner", "rater"]):
        user.set_password(PASSWORD)
        user.save()
        role_client = route_fixtures.role_clients[user.username]
        role_client.client.force_login(user)
        role_client.cookies = role_client.client.cookies
    draft = Study.objects.get(pk=route_fixtures.names["draft"])
    route_fixtures.names |= {
        "wave": Wave.objects.get(study=route_fixtures.names["study"]).pk,
        "answer": DistinctAnswer.objects.get().key,
        "design": json.dumps(serialize_design(draft)),
        "outsider": User.objects.get(username="outsider").pk,
    }
    return route_fixtures


def dump_database():
    """Return the rows of every table, in one query each that bypasses the ORM for speed."""
    rows = {}
    with connection.cursor() as cursor:
        for model in set(apps.get_models(include_auto_created=True)) - {Submission}:
            columns = [field.column for field in model._meta.concrete_fields]
            names = [model._meta.pk.column, *(c for c in columns if c not in VOLATILE_COLUMNS)]
            select_list = ", ".join(map(connection.ops.quote_name, names))
            cursor.execute(f"SELECT {select_list} FROM {model._meta.db_table} ORDER BY 1")
            rows[model] = cursor.fetchall()
    return rows


def format_value(value, names):
    if isinstance(value, tuple):
        name, content = value
        is_text = isinstance(content, str)
        return SimpleUploadedFile(name, content.format(**names).encode() if is_text else content)
    return value.format(**names) if isinstance(value, str) else value


def send_request(client, write, form_values, values, names):
    url = write.url.format(**names)
    values = {name: format_value(value, names) for name, value in values.items()}
    if url.startswith("/api/"):
        return client.generic(write.method, url, json.dumps(values), "application/json")
    return client.post(url, form_values | values)


def load_form(client, write, names):
    if write.url.startswith("/api/") and not write.page:
        return {}
    form_values = parse_form_values(
        client.get((write.page or write.url).format(**names), follow=True)
    )
    if write.preview:
        return parse_form_values(send_request(client, write, form_values, write.preview, names))
    return form_values


def find_problem(write, route_fixtures):
    """Send `write`, then repeat it with the cookies from before and from after its response."""
    names, client = route_fixtures.names, Client()
    client.cookies = deepcopy(route_fixtures.role_clients[write.role].cookies)
    if write.prepare:
        write.prepare(names)
    form_values = load_form(client, write, names)
    if write.url.endswith("/change/") and "_snapshot" not in form_values:
        return "has no snapshot, so it cannot detect a stale edit"
    old_cookies, initial_rows = deepcopy(client.cookies), dump_database()
    first = send_request(client, write, form_values, write.values, names)
    new_cookies, expected_rows = deepcopy(client.cookies), dump_database()
    if first.status_code >= 400 or (expected_rows == initial_rows and "hand-over" not in write.url):
        return f"changes nothing, with status {first.status_code}"
    for client.cookies in (old_cookies, new_cookies):
        repeat = send_request(client, write, form_values, write.values, names)
        if repeat.status_code != (write.repeat_status or first.status_code):
            return f"gives {first.status_code}, then {repeat.status_code}"
        if repeat.get("Location") != first.get("Location"):
            return f"leads to {first.get('Location')}, then to {repeat.get('Location')}"
        if not write.url.startswith("/api/") and repeat.content != first.content:
            return "shows another page when repeated"
    rows = dump_database()
    changed_tables = [model.__name__ for model in rows if rows[model] != expected_rows[model]]
    return changed_tables and f"changes {changed_tables} when repeated"


def test_every_route_is_read_only_or_idempotent(route_fixtures):
    paths = [urlsplit(write.url.format(**route_fixtures.names)).path for write in WRITES]
    listed_routes = {resolve(path).route for path in [*paths, "/admin/studies/"]} | READ_ONLY_ROUTES
    unlisted_routes = set(iter_routes(get_resolver().url_patterns)) - listed_routes
    problems = [f"{route} is in neither WRITES nor READ_ONLY_ROUTES" for route in unlisted_routes]
    for write in WRITES:
        with transaction.atomic():
            if problem := find_problem(write, route_fixtures):
                problems.append(f"{write.url} {problem}")
            transaction.set_rollback(True)
    assert problems == []
