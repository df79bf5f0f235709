import pytest

from tests.support.admin import create_signed_in_client, submit_form
from tests.support.studies import create_test_study


@pytest.fixture
def study(researcher):
    design = {"consent": "One.\n\nTwo.", "arms": ["one", "two"], "quota": 10}
    return create_test_study(owner=researcher("owner"), is_open=False, **design)


def submit_and_list_actions(study, path, changes):
    study.audit_entries.all().delete()
    response = submit_form(create_signed_in_client(study.owner), f"/admin/studies/{path}", changes)
    assert response.status_code == 302
    return {entry.action for entry in study.audit_entries.filter(user=study.owner)}


def test_log_lists_changed_settings_without_secrets_or_other_studies(study, researcher):
    study.team.add(researcher("bob"))
    changes = {
        "consent": "Three.",
        "quota": 20,
        "team": researcher("eve").pk,
        "excludes": create_test_study(owner=study.owner).pk,
        "waves-0-completed_code": "NEW",
        "waves-0-sona_credit_token": "secret",
    }
    changes |= {"arms-0-DELETE": "on", "arms-TOTAL_FORMS": 3, "arms-2-name": "three"}
    assert submit_and_list_actions(study, f"study/{study.pk}/change/", changes) == {
        "Consent form was changed.",
        "Quota was changed from “10” to “20”.",
        "Team: added “eve”.",
        "Team: removed “bob”.",
        "Exclude those who took part in was changed.",
        "Wave 1: Completed code was changed from “DONE” to “NEW”.",
        "Wave 1: SONA credit token was changed.",
        "Arm “one” was deleted.",
        "Arm “three” was added.",
    }


def test_log_omits_a_save_that_changes_only_line_endings(study):
    changes = {"consent": "One.\r\n\r\nTwo."}
    assert submit_and_list_actions(study, f"study/{study.pk}/change/", changes) == set()


def test_log_lists_added_changed_and_deleted_blocks(study):
    path = f"block/{study.blocks.get().pk}"
    for page, changes, expected in [
        (
            f"{path}/change/",
            {"practice": "on"},
            "Block “bridge”: Practice was changed from no to yes.",
        ),
        (f"{path}/delete/", {}, "Block “bridge” was deleted."),
        (
            f"block/add/?study={study.pk}&kind=break",
            {"name": "rest", "wave": 1},
            "Block “rest” was added.",
        ),
    ]:
        assert submit_and_list_actions(study, page, changes) == {expected}
