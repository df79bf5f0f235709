import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection

from instrument.infrastructure.edit_conflicts.admin import CONFLICT_MESSAGE
from instrument.studies.models import Study
from instrument.studies.services.lifecycle import open_study
from tests.support.admin import create_signed_in_client, parse_form_values, submit_form
from tests.support.studies import build_task_block, create_test_study


@pytest.fixture
def owner(researcher):
    return researcher("owner")


@pytest.fixture
def client(owner):
    return create_signed_in_client(owner)


@pytest.fixture
def draft(owner):
    return create_test_study(owner=owner, is_open=False, arms=["one", "two", "three"], quota=10)


def get_settings_url(study):
    return f"/admin/studies/study/{study.pk}/change/"


def submit_stale_form(client, url, earlier_changes, changes):
    """Load `url`, save `earlier_changes` from a second tab, then post `changes` from the first."""
    stale_values = parse_form_values(client.get(url))
    assert submit_form(client, url, earlier_changes).status_code == 302
    response = client.post(url, stale_values | changes)
    assert CONFLICT_MESSAGE in response.text
    return response


def save_again(client, url, response):
    assert client.post(url, parse_form_values(response)).status_code == 302


def test_stale_settings_save_nothing_then_merge_both_edits(client, owner, researcher):
    study = create_test_study(owner=owner, platform="prolific", quota=10)
    removed, added = researcher("removed"), researcher("added")
    study.team.add(removed)
    url = get_settings_url(study)
    earlier = {"consent": "New text.", "quota": 20, "waves-0-completed_code": "NEW", "team": []}

    response = submit_stale_form(
        client, url, earlier, {"title": "Typed", "team": [removed.pk, added.pk]}
    )

    assert (Study.objects.get().title, study.team.count()) == ("A study", 0)
    for note in ("Consent form is now “New text.”", "Quota is now “20”", "Team is now empty"):
        assert note in response.text
    assert "Wave 1: Completed code is now “NEW”" in response.text
    save_again(client, url, response)
    study = Study.objects.get()
    assert (study.title, study.quota, study.consent_form.text) == ("Typed", 20, "New text.")
    assert (study.waves.get().completed_code, list(study.team.all())) == ("NEW", [added])


@pytest.mark.parametrize("earlier", [{"arms-0-name": "renamed"}, {"team": "colleague"}])
def test_change_to_only_an_inline_or_a_relation_is_detected(client, draft, researcher, earlier):
    if "team" in earlier:
        earlier = {"team": researcher("colleague").pk}
    submit_stale_form(client, get_settings_url(draft), earlier, {})


def test_field_edited_in_both_tabs_keeps_the_typed_value_and_names_the_stored(client, draft):
    response = submit_stale_form(client, get_settings_url(draft), {"quota": 20}, {"quota": 30})
    assert "Quota is now “20”. Your edit would change it." in response.text
    assert parse_form_values(response)["quota"] == "30"


def test_inline_rows_merge_after_additions_and_deletions(client, draft):
    url = get_settings_url(draft)
    earlier = {"arms-0-DELETE": "on", "arms-TOTAL_FORMS": 4, "arms-3-name": "theirs"}
    changes = {"arms-0-name": "orphan", "arms-1-name": "renamed", "arms-2-DELETE": "on"}
    changes |= {"arms-TOTAL_FORMS": 4, "arms-3-name": "mine"}

    response = submit_stale_form(client, url, earlier, changes)

    assert "Arm “one” was deleted." in response.text
    assert "Arm “theirs” was added." in response.text
    assert response.context["unapplied_edits"] == [("Arm “one”: Name", "orphan")]
    save_again(client, url, response)
    assert [arm.name for arm in draft.arms.all()] == ["renamed", "theirs", "mine"]


def test_change_made_during_a_validation_error_is_detected(client, draft):
    url = get_settings_url(draft)
    invalid = submit_form(client, url, {"title": ""})
    submit_form(client, url, {"quota": 20})
    response = client.post(url, parse_form_values(invalid) | {"title": "Typed"})
    assert CONFLICT_MESSAGE in response.text


def test_settings_loaded_before_opening_list_the_frozen_edits(client, owner):
    blocks = [build_task_block(arm="one"), build_task_block(arm="two")]
    study = create_test_study(*blocks, owner=owner, is_open=False, arms=["one", "two"])
    url = get_settings_url(study)
    stale_values = parse_form_values(client.get(url))
    open_study(study)

    response = client.post(url, stale_values | {"seed": 77, "arms-0-name": "x", "title": "Typed"})

    assert response.context["unapplied_edits"] == [("Seed", "77"), ("Arm “one”: Name", "x")]
    save_again(client, url, response)
    assert Study.objects.values_list("title", "seed").get() == ("Typed", 1)


@pytest.mark.parametrize(
    "make_unavailable", [open_study, lambda study: study.blocks.all().delete()]
)
def test_form_of_a_frozen_or_deleted_row_shows_what_was_typed(client, owner, make_unavailable):
    study = create_test_study(owner=owner, is_open=False)
    url = f"/admin/studies/block/{study.blocks.get().pk}/change/"
    stale_values = parse_form_values(client.get(url))
    make_unavailable(study)
    response = client.post(url, stale_values | {"text": "An hour's <b>work</b>"})
    assert response.status_code == 403
    assert "An hour&#x27;s &lt;b&gt;work" in response.text


def test_stale_account_form_does_not_restore_staff_status(owner):
    client = create_signed_in_client(User.objects.create_superuser("operator"))
    url = f"/admin/auth/user/{owner.pk}/change/"
    stale_values = parse_form_values(client.get(url))
    User.objects.filter(pk=owner.pk).update(is_staff=False, last_login="2026-01-02T03:04:05Z")
    save_again(client, url, client.post(url, stale_values | {"first_name": "Ada"}))
    owner.refresh_from_db()
    assert (owner.first_name, owner.is_staff, owner.last_login.second) == ("Ada", False, 5)


def test_altered_snapshot_gives_400(client, draft):
    assert submit_form(client, get_settings_url(draft), {"_snapshot": "x"}).status_code == 400


@pytest.mark.django_db(transaction=True)
def test_one_of_two_simultaneous_saves_gets_the_conflict(owner, draft):
    url, barrier = get_settings_url(draft), threading.Barrier(2, timeout=30)

    def save_quota(quota):
        try:
            client = create_signed_in_client(owner)
            values = parse_form_values(client.get(url))
            barrier.wait()
            return client.post(url, values | {"quota": quota}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as executor:
        assert sorted(executor.map(save_quota, [20, 30])) == [200, 302]
