"""Access rules of each route, and visibility of each secret. A route without a rule fails."""

from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import get_resolver, resolve

from tests.security.route_fixtures import create_route_fixtures

pytestmark = pytest.mark.django_db

# Roles: "operator" is a superuser, "outsider" is a researcher outside the study's team, and
# "other" is a second participant in the study.
NOBODY = set()
OPERATOR = {"operator"}
TEAM = OPERATOR | {"owner", "teammate"}
RESEARCHERS = TEAM | {"outsider"}
ACCOUNTS = RESEARCHERS | {"rater"}
PARTICIPANT = {"participant"}
ENROLLED = PARTICIPANT | {"other"}
EVERYONE = ACCOUNTS | ENROLLED | {"stranger"}

STUDY_URL = "/admin/studies/study/{study}"

ACCESS_RULES = {
    "GET /": EVERYONE,
    "GET /health": EVERYONE,
    "GET /code/": EVERYONE,
    "GET /s/{slug}/": EVERYONE,
    "GET /s/{slug}/consent/?PROLIFIC_PID=newcomer": EVERYONE,
    "GET /s/{slug}/hand-over/": EVERYONE,
    "POST /s/{slug}/hand-over/": EVERYONE,
    "POST /s/{slug}/who/": EVERYONE,
    "GET /s/{slug}/you/": ENROLLED,
    "GET /s/{slug}/stop/": ENROLLED,
    "GET /s/{slug}/erase/": ENROLLED,
    "GET /s/{slug}/answers.json": ENROLLED,
    "GET /s/{slug}/summary/": NOBODY,  # Available only after the participant's last wave.
    "GET /s/{play}/summary/": PARTICIPANT,
    "GET /s/{play}/new/": NOBODY,  # Free play is disabled while a research study runs.
    "GET /trials/{trial}/": PARTICIPANT,
    # The participant's API
    "POST /api/studies/{slug}/consent/?PROLIFIC_PID=newcomer": EVERYONE,
    "POST /api/studies/{slug}/trials/": ENROLLED,
    "PUT /api/trials/{open_trial}/draft/": PARTICIPANT,
    "POST /api/trials/{open_trial}/response/": PARTICIPANT,
    "POST /api/trials/{trial}/rating/": PARTICIPANT,
    "GET /api/trials/{trial}/scores/": PARTICIPANT,
    # The scoring API
    "POST /api/score/": RESEARCHERS,
    "GET /api/schema/": EVERYONE,
    "GET /api/docs/": EVERYONE,
    # Rating
    "GET /rate/login/": EVERYONE,
    "POST /rate/logout/": EVERYONE,
    "GET /rate/": ACCOUNTS,
    "GET /rate/{panel}/": {"rater"},
    # A study's pages
    f"GET {STUDY_URL}/overview/": TEAM,
    f"POST {STUDY_URL}/pause/": TEAM,
    f"POST {STUDY_URL}/preview/": TEAM,
    f"POST {STUDY_URL}/simulate/": TEAM,
    f"POST {STUDY_URL}/clear/": TEAM,
    f"GET {STUDY_URL}/rating/": TEAM,
    f"GET {STUDY_URL}/clone/": TEAM,
    f"GET {STUDY_URL}/design.json": TEAM,
    f"GET {STUDY_URL}/recruitment/": TEAM,
    f"GET {STUDY_URL}/invite/1.csv": TEAM,
    f"GET {STUDY_URL}/payments.csv": TEAM,
    f"POST {STUDY_URL}/credits/": TEAM,
    f"GET {STUDY_URL}/submissions/": TEAM,
    f"GET {STUDY_URL}/forget-ids/": TEAM,
    f"GET {STUDY_URL}/results/": TEAM,
    f"POST {STUDY_URL}/accept/": TEAM,
    f"GET {STUDY_URL}/scorings/": TEAM,
    f"POST {STUDY_URL}/scorings/{{scoring}}/": TEAM,
    "GET /admin/classroom/{slug}/": TEAM,
    "GET /admin/research/export/{export}/download/": TEAM,
    "GET /admin/rating/panel/{panel}/ratings.csv": TEAM,
    # The rest of the admin
    "GET /admin/": RESEARCHERS,
    "GET /admin/studies/": RESEARCHERS,
    "GET /admin/studies/load/": RESEARCHERS,
    "GET /admin/studies/example/": RESEARCHERS,
    "GET /admin/studies/erase/": RESEARCHERS,
    "GET /admin/items/generate/": RESEARCHERS,
    "GET /admin/items/itemset/import/": RESEARCHERS,
    "GET /admin/items/itemset/{item_set}/export.csv": RESEARCHERS,
    "GET /admin/scorer/apitoken/": RESEARCHERS,
    "GET /admin/scorer/upload/{upload}/result/": {"owner"},
    "GET /admin/autocomplete/?app_label=studies&model_name=study&field_name=excludes": RESEARCHERS,
    "GET /admin/autocomplete/?app_label=studies&model_name=study&field_name=team": OPERATOR,
    "GET /admin/r/{study_type}/{study}/": NOBODY,
    "GET /admin/jsi18n/": RESEARCHERS,
    "GET /admin/login/": EVERYONE - RESEARCHERS,  # Researchers are redirected to the index.
    "POST /admin/logout/": RESEARCHERS,
    "GET /admin/password_change/": RESEARCHERS,
    "GET /admin/password_change/done/": RESEARCHERS,
    "GET /admin/auth/user/{user}/password/": OPERATOR,
    "GET /admin/researchers/add/": OPERATOR,
    "GET /admin/no-such-page": NOBODY,
}

ADMIN_TABLES = [
    # Table, a row id, and the roles that can list, add, read the row and its history, and delete.
    ("studies/study", "{draft}", RESEARCHERS, RESEARCHERS, TEAM, {"owner"} | OPERATOR),
    ("studies/block", "{block}", RESEARCHERS, NOBODY, TEAM, TEAM),
    ("studies/enrolment", "{enrolment}", RESEARCHERS, NOBODY, TEAM, NOBODY),
    ("studies/auditentry", "{entry}", RESEARCHERS, NOBODY, TEAM, NOBODY),
    ("trials/response", "{response}", RESEARCHERS, NOBODY, TEAM, NOBODY),
    ("research/export", "{export}", RESEARCHERS, RESEARCHERS, TEAM, TEAM),
    ("rating/panel", "{panel}", RESEARCHERS, RESEARCHERS, TEAM, TEAM),
    ("scorer/upload", "{upload}", RESEARCHERS, RESEARCHERS, {"owner"}, {"owner"}),
    ("items/itemset", "{item_set}", RESEARCHERS, RESEARCHERS, RESEARCHERS, RESEARCHERS),
    ("items/item", "{item}", RESEARCHERS, RESEARCHERS, RESEARCHERS, RESEARCHERS),
    ("items/norm", "{norm}", RESEARCHERS, RESEARCHERS, RESEARCHERS, RESEARCHERS),
    ("jobs/job", "{job}", OPERATOR, NOBODY, OPERATOR, NOBODY),
    ("auth/user", "{user}", OPERATOR, OPERATOR, OPERATOR, OPERATOR),
    ("auth/group", "{group}", OPERATOR, OPERATOR, OPERATOR, OPERATOR),
]
for table, row, list_roles, add_roles, read_roles, delete_roles in ADMIN_TABLES:
    ACCESS_RULES[f"GET /admin/{table}/"] = list_roles
    ACCESS_RULES[f"GET /admin/{table}/add/"] = add_roles
    ACCESS_RULES[f"GET /admin/{table}/{row}/"] = RESEARCHERS  # Redirects to change/.
    ACCESS_RULES[f"GET /admin/{table}/{row}/change/"] = read_roles
    ACCESS_RULES[f"GET /admin/{table}/{row}/history/"] = read_roles
    ACCESS_RULES[f"GET /admin/{table}/{row}/delete/"] = delete_roles
ACCESS_RULES["GET /admin/studies/block/add/?study={draft}&kind=task"] = TEAM
ACCESS_RULES[f"GET {STUDY_URL}/change/"] = TEAM

# For each text, the exact set of roles that receive it from some route.
SECRETS = {
    "marmalade": PARTICIPANT | TEAM | {"rater"},  # An answer.
    "gooseberry": PARTICIPANT,  # A draft. The team has it only inside an export.
    "lighthouse keeper": PARTICIPANT | TEAM,  # An answer to a questionnaire.
    "{code}": PARTICIPANT,
    "{pseudonym}": PARTICIPANT | TEAM,
    "recruit7": TEAM,
    "hidden-purpose": TEAM,  # A block's name.
    "credit-token": TEAM,
    "own-file": {"owner", "operator"},  # An upload's name, listed before its owner is deleted.
    "{token}": NOBODY,
}


@pytest.fixture
def route_fixtures():
    return create_route_fixtures()


def iter_route_requests(route_fixtures):
    for rule, allowed in ACCESS_RULES.items():
        method, url = rule.format(**route_fixtures.names).split()
        yield method, url, allowed


def iter_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        yield from (
            iter_routes(pattern.url_patterns, route)
            if hasattr(pattern, "url_patterns")
            else [route]
        )


def is_denied(response, method, url):
    """Return whether `response` is a 401, 403, 404, or a redirect to login, admin or study."""
    if response.status_code != 302:
        return response.status_code in (401, 403, 404)
    target = urlsplit(response.url)
    is_study_redirect = method == "GET" and url.startswith("/s/")
    return "next=" in target.query or target.path == "/admin/" or is_study_redirect


def test_every_route_enforces_access_rule(route_fixtures):
    covered_routes = {
        resolve(urlsplit(url).path).route for _, url, _ in iter_route_requests(route_fixtures)
    }
    assert set(iter_routes(get_resolver().url_patterns)) - covered_routes == set(), (
        "Add to ACCESS_RULES."
    )

    secrets = {text.format(**route_fixtures.names): readers for text, readers in SECRETS.items()}
    actual_readers, violations = {text: set() for text in secrets}, []
    for method, url, allowed in iter_route_requests(route_fixtures):
        admitted = set()
        for name, role_client in route_fixtures.role_clients.items():
            response = role_client.send_request(method, url)
            if not is_denied(response, method, url):
                admitted.add(name)
            for text in secrets:
                if text.encode() in response.body:
                    actual_readers[text].add(name)
                    if name not in secrets[text]:
                        violations.append(f"{url} shows {text} to {name}")
        if admitted != allowed:
            violations.append(f"{method} {url} admits {sorted(admitted)}")
    assert violations == []
    assert actual_readers == secrets


def test_post_by_denied_role_writes_nothing(route_fixtures):
    form_data = {"post": "yes", "answer": "A1", "value": 3, "participants": 1, "space": "minilm"}
    for method, url, allowed in iter_route_requests(route_fixtures):
        for name in {"stranger", "rater", "outsider"} - allowed if method == "GET" else ():
            if "/login/" not in url:
                assert (
                    route_fixtures.role_clients[name]
                    .send_request("POST", url, form_data)
                    .write_statements
                    == []
                ), (name, url)


def test_unsafe_methods_require_csrf_token(route_fixtures):
    csrf_client = Client(enforce_csrf_checks=True)
    for name in ("participant", "operator"):
        csrf_client.cookies.update(route_fixtures.role_clients[name].cookies)
    for _, url, _ in iter_route_requests(route_fixtures):
        for method in ("POST", "PUT"):
            response = csrf_client.generic(method, url)
            if url == "/api/score/":  # Uses token authentication, not cookies.
                assert response.status_code == 401
            elif url == "/api/schema/":
                assert response.status_code == 405
            else:
                assert response.status_code == 403, url
                assert "CSRF" in response.text or response.templates[0].name == "403_csrf.html", url


def test_admin_filters_and_actions_exclude_other_studies(route_fixtures):
    outsider, names = route_fixtures.role_clients["outsider"], route_fixtures.names
    secrets = ["owners-link", "marmalade", "hidden-purpose", "own-file", names["pseudonym"]]
    queries = ["", "study={study}", "study__id__exact={study}", "q=marm", "kind=any&_facets=1"]
    queries += ["id__in={row}", "_popup=1&_to_field=id", "q=owners"]
    for table, row, list_roles, _, read_roles, _ in ADMIN_TABLES:
        if "outsider" in list_roles - read_roles:
            row, url = row.format(**names), f"/admin/{table}/"
            responses = [
                outsider.send_request("GET", f"{url}{page}?{query.format(row=row, **names)}")
                for page in ("", "add/")
                for query in queries
            ]
            for action in ("delete_selected", "export_csv"):
                action_data = {"action": action, "_selected_action": row, "select_across": 1}
                responses += [
                    outsider.send_request("POST", url, action_data | confirmation)
                    for confirmation in ({}, {"post": "y"})
                ]
            for response in responses:
                assert response.write_statements == [], table
                assert not [text for text in secrets if text.encode() in response.body], table


def test_admin_rejects_lookups_on_secret_fields(route_fixtures):
    for lookup in [
        "studies/enrolment/?participant__code",
        "studies/enrolment/?participant__recruitment_id",
        "trials/response/?trial__enrolment__participant__recruitment_id",
        "trials/response/?trial__browser",
        "studies/study/?owner__password",
        "studies/study/?owner__auth_token__key",
        "studies/study/?excludes__title",
        "studies/auditentry/?user__auth_token__key",
        "rating/panel/?raters__password",
        "research/export/?requested_by__password",
    ]:
        response = route_fixtures.role_clients["owner"].send_request(
            "GET", f"/admin/{lookup}__startswith=a"
        )
        assert response.status_code == 400, lookup


def test_admin_forms_reject_other_researchers_study(route_fixtures):
    outsider, study = route_fixtures.role_clients["outsider"], route_fixtures.names["study"]
    for url, form in {
        "/admin/research/export/add/": {"study": study},
        "/admin/rating/panel/add/": {"study": study, "task": "aut"},
        "/admin/studies/erase/": {"study": study, "who": "recruit7"},
    }.items():
        assert outsider.send_request("POST", url, form).write_statements == [], url
        assert (
            route_fixtures.role_clients["teammate"].send_request("POST", url, form).write_statements
        ), url
