"""Access control of the backoffice pages."""

import pytest
from django.test import Client

from instrument.studies.models import AuditEntry, Enrolment, Study
from instrument.trials.models import Response
from tests.support.admin import (
    create_signed_in_client,
    get_response_text,
    parse_csv_download,
    submit_form,
)
from tests.support.studies import create_test_study, enrol, run_jobs

TITLE = "A secret title"
STUDY_PAGES = [
    *("overview/", "clone/", "design.json", "recruitment/", "invite/1.csv", "payments.csv"),
    *("results/", "scorings/", "change/", "history/"),
]
LIST_PAGES = ["", "studies/study/", "studies/enrolment/", "studies/auditentry/", "trials/response/"]


@pytest.fixture
def study(owner):
    study = create_test_study(owner=owner, title=TITLE, platform="prolific")
    enrol(study, "PROLIFIC_PID=recruit7").answer()
    run_jobs()
    return study


def get_study_urls(study):
    rows = {
        "studies/block": study.blocks.first(),
        "studies/enrolment": study.enrolments.first(),
        "studies/auditentry": study.audit_entries.first(),
        "trials/response": Response.objects.first(),
    }
    return [f"/admin/studies/study/{study.pk}/{page}" for page in STUDY_PAGES] + [
        f"/admin/{table}/{row.pk}/{page}/"
        for table, row in rows.items()
        for page in ("change", "history")
    ]


@pytest.mark.parametrize("role", ["owner", "teammate", "outsider"])
def test_study_pages_are_visible_only_to_owner_and_team(study, owner, researcher, role):
    user = owner if role == "owner" else researcher(role)
    if role == "teammate":
        study.team.add(user)
    client, can_view = create_signed_in_client(user), role != "outsider"
    pseudonym, response = str(study.enrolments.get()), Response.objects.get()

    for url in get_study_urls(study):
        assert (client.get(url).status_code == 200) == can_view, url
    for page in LIST_PAGES:
        for query in ("", f"?study={study.pk}") if page != "studies/study/" else ("", "?q=secret"):
            text = get_response_text(client.get(f"/admin/{page}{query}"))
            assert any(word in text for word in (TITLE, study.slug, pseudonym)) == can_view, page
    lookup = "app_label=studies&model_name=study&field_name=excludes&term=secret"
    assert (TITLE in get_response_text(client.get(f"/admin/autocomplete/?{lookup}"))) == can_view
    own_url = f"/admin/studies/study/{create_test_study(owner=user, is_open=False).pk}/change/"
    assert (TITLE in get_response_text(client.get(own_url))) == can_view
    action = {"action": "export_csv", "_selected_action": response.pk}
    assert (
        len(parse_csv_download(get_response_text(client.post("/admin/trials/response/", action))))
        == can_view
    )
    client.post("/admin/studies/erase/", {"who": pseudonym, "study": study.pk})
    assert study.enrolments.exists() != can_view


def test_study_actions_reject_outsider(study, owner, researcher):
    draft, client = (
        create_test_study(owner=owner, is_open=False),
        create_signed_in_client(researcher("outsider")),
    )
    entry_count = AuditEntry.objects.count()
    actions = ["open/", "pause/", "close/", "preview/", "simulate/", "clear/", "clone/"]
    actions += ["credits/", "accept/", "rating/"]
    for action in [*actions, "scorings/", f"scorings/{study.scoring_id}/"]:
        assert client.post(f"/admin/studies/study/{study.pk}/{action}").status_code == 404
    client.post(f"/admin/studies/study/{draft.pk}/delete/", {"post": "yes"})
    client.post(f"/admin/studies/block/{draft.blocks.get().pk}/delete/", {"post": "yes"})
    response = client.get(f"/admin/studies/block/add/?study={draft.pk}&kind=task")
    assert (response.status_code, draft.blocks.count()) == (403, 1)
    assert AuditEntry.objects.count() == entry_count


def test_study_pages_require_researcher_permissions(study, django_user_model):
    user = django_user_model.objects.create_user("no-rights", is_staff=True)
    study.team.add(user)
    client = create_signed_in_client(user)
    assert {client.get(url).status_code for url in get_study_urls(study)} == {403}
    assert "add you to the group" in get_response_text(client.get("/admin/"))
    for url in ("studies/load/", "studies/example/", "studies/erase/", "items/generate/"):
        assert client.get(f"/admin/{url}").status_code == 403


def test_study_pages_redirect_anonymous_user_to_login(study):
    for url in ["/admin/", *get_study_urls(study)]:
        assert Client().get(url).url.startswith("/admin/login/")


def test_study_form_hides_and_keeps_owner_exclusions(study, owner, researcher):
    draft, teammate = create_test_study(owner=owner, is_open=False), researcher("teammate")
    draft.excludes.add(study)
    draft.team.add(teammate)
    client, url = create_signed_in_client(teammate), f"/admin/studies/study/{draft.pk}/change/"
    assert submit_form(client, url, {"quota": 5, "owner": teammate.pk}).status_code == 302
    assert (list(draft.excludes.all()), Study.objects.get(pk=draft.pk).owner) == ([study], owner)
    client.post(f"/admin/studies/study/{draft.pk}/open/")
    assert study.slug not in get_response_text(client.get(url))


def test_pages_hide_codes_and_recruitment_ids_except_payments(study, client):
    code = Enrolment.objects.get().participant.code
    for url in [*get_study_urls(study), *(f"/admin/{page}" for page in LIST_PAGES)]:
        text = get_response_text(client.get(url))
        assert code not in text
        assert ("recruit7" in text) == url.endswith("payments.csv"), url
    for field in ("code__startswith", "recruitment_id"):
        assert client.get(f"/admin/studies/enrolment/?participant__{field}=r").status_code == 400


def test_add_researcher_requires_user_permissions(client, admin_client, django_user_model):
    account = {"username": "ada", "password1": "plum-tree-4711", "password2": "plum-tree-4711"}
    assert client.post("/admin/researchers/add/", account).status_code == 403
    admin_client.post("/admin/researchers/add/", account)
    ada = django_user_model.objects.get(username="ada")
    assert create_signed_in_client(ada).get("/admin/studies/study/add/").status_code == 200
    assert (ada.check_password("plum-tree-4711"), ada.is_superuser) == (True, False)
