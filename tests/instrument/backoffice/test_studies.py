"""Backoffice pages for designing and running studies."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from instrument.items.bundled import load_bundled_items
from instrument.items.models import ItemSet
from instrument.studies.designs import serialize_design
from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.services.withdrawal import erase_enrolment
from tests.support.admin import get_response_text, submit_form
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

ARMS = {"arms": ["one", "two"]}
TWO_ARMS = [build_task_block(arm="one"), build_task_block(arm="two", feedback="none")]


def build_url(study, page):
    return f"/admin/studies/study/{study.pk}/{page}"


def add_block(client, study, kind, **fields):
    url = f"/admin/studies/block/add/?study={study.pk}&kind={kind}"
    return submit_form(client, url, {"name": kind, "wave": 1} | fields)


def test_add_study_sets_owner_and_wave_and_lists_errors(client, owner):
    response = submit_form(client, "/admin/studies/study/add/", {"title": "New", "slug": "new"})
    study = Study.objects.get()
    assert (study.owner, study.waves.get().number, study.state) == (owner, 1, "draft")
    text = get_response_text(client.get(response.url))
    assert "Write the consent form." in text
    assert "Add at least one block" in text
    client.post(build_url(study, "open/"))
    assert client.post(build_url(study, "preview/")).url == response.url
    assert (Study.objects.get().state, Enrolment.objects.count()) == ("draft", 0)


def test_block_form_creates_each_block_kind(client, owner):
    study = create_test_study(owner=owner, is_open=False)
    item_set = ItemSet.objects.get()
    add_block(client, study, "example", prompts="Ocean, music", words="wave\r\nwhale\r\n")
    question = {"questions-0-name": "age", "questions-0-kind": "number", "questions-0-text": "Age?"}
    add_block(client, study, "questionnaire", **question)
    add_block(client, study, "task", item_set=item_set.pk)
    _, example, questionnaire, task = study.blocks.all()
    submit_form(
        client, f"/admin/studies/block/{task.pk}/change/", {"items": item_set.items.last().pk}
    )
    submit_form(client, f"/admin/studies/block/{example.pk}/change/", {"title": "Look"})
    assert "bridge (1 chosen)" in get_response_text(client.get(build_url(study, "overview/")))

    assert Block.objects.get(title="Look").example == {
        "task": "bridge",
        "prompts": ["ocean", "music"],
        "solutions": [],
        "words": ["wave", "whale"],
    }
    assert questionnaire.questions.get().name == "age"
    client.post(build_url(study, "open/"))
    assert Block.objects.get(pk=task.pk).pool["forms"][0][0]["n"] == 3
    for block, expected in [(example, "music → wave"), (task, "winter"), (questionnaire, "Age?")]:
        assert expected in get_response_text(client.get(f"/admin/studies/block/{block.pk}/change/"))


def test_block_form_rejects_arm_of_other_study(client, owner):
    study, other = (
        create_test_study(owner=owner, is_open=False),
        create_test_study(*TWO_ARMS, **ARMS),
    )
    response = add_block(client, study, "break", arm=other.arms.first().pk)
    assert "Select a valid choice" in get_response_text(response)


def test_frozen_design_rejects_changes(client, owner):
    study = create_test_study(*TWO_ARMS, owner=owner, platform="prolific", **ARMS)
    block, frozen = study.blocks.first(), {"slug": "x", "seed": 9, "platform": "link"}
    arms = {"arms-0-name": "x", "arms-1-DELETE": "on", "arms-TOTAL_FORMS": 3, "arms-2-name": "y"}
    waves = {"waves-0-days_after": 3, "waves-0-DELETE": "on"}
    waves |= {"waves-TOTAL_FORMS": 2, "waves-1-number": 2, "waves-1-completed_code": "X"}
    allowed = {"title": "Now", "consent": "More.", "quota": 7, "waves-0-completed_code": "NEW"}

    response = submit_form(client, build_url(study, "change/"), frozen | arms | waves | allowed)

    updated = Study.objects.get()
    assert response.status_code == 302
    assert [getattr(updated, name) for name in frozen] == [study.slug, 1, "prolific"]
    assert [arm.name for arm in updated.arms.all()] == ["one", "two"]
    assert list(updated.waves.values_list("days_after", "completed_code")) == [(0, "NEW")]
    assert (updated.title, updated.quota, updated.consent_form.version) == ("Now", 7, 2)
    assert (updated.digest, updated.state) == (study.digest, "open")
    for page in (f"{block.pk}/change/", f"{block.pk}/delete/", f"add/?study={study.pk}&kind=break"):
        assert client.post(f"/admin/studies/block/{page}", {"post": "yes"}).status_code == 403
    cleared = submit_form(client, build_url(study, "change/"), {"waves-0-completed_code": ""})
    assert "This field is required" in get_response_text(cleared)


def test_change_state_requires_post_and_is_logged(client, owner):
    study = create_test_study(owner=owner, is_open=False)
    for change, state in [("open", "open"), ("pause", "paused"), ("close", "closed")]:
        client.get(build_url(study, f"{change}/"))
        assert Study.objects.get().state != state
        text = get_response_text(client.post(build_url(study, f"{change}/"), follow=True))
        assert (Study.objects.get().state, Study.objects.get().digest in text) == (state, True)
    assert study.audit_entries.filter(user=owner).count() == 3


def test_delete_simulated_keeps_other_participants(client, owner):
    study, other = create_test_study(owner=owner), create_test_study(owner=owner)
    enrol(study).answer()
    for target in (study, other):
        client.post(build_url(target, "simulate/"), {"participants": 2})
    run_jobs()
    client.post(build_url(study, "clear/"))
    run_jobs()
    assert (study.enrolments.get().trials.count(), other.enrolments.count()) == (1, 2)
    assert study.enrolments.get().is_real


def test_preview_study_enrols_preview_in_selected_arm(client, owner):
    study = create_test_study(*TWO_ARMS, owner=owner, is_open=False, **ARMS)
    assert client.post(build_url(study, "preview/"), {"arm": "two"}).url == f"/s/{study.slug}/"
    enrolment = study.enrolments.get()
    assert (enrolment.arm.name, enrolment.participant.kind) == ("two", "preview")


def post_design(client, content, **fields):
    file = SimpleUploadedFile("design.json", content.encode())
    return client.post("/admin/studies/load/", {"slug": "loaded", "file": file, **fields})


def test_load_design_and_clone_reproduce_design(client, owner):
    study = create_test_study(*TWO_ARMS, owner=owner, **ARMS)
    post_design(client, get_response_text(client.get(build_url(study, "design.json"))))
    client.post(build_url(study, "clone/"), {"slug": "cloned"})
    for slug in ("loaded", "cloned"):
        copy = Study.objects.get(slug=slug, owner=owner, state="draft")
        assert serialize_design(copy) == serialize_design(study)
    assert "name is taken" in get_response_text(
        client.post(build_url(study, "clone/"), {"slug": "cloned"})
    )


def test_space_fields_reject_file_path(client, owner, tmp_path):
    study, path = create_test_study(owner=owner, is_open=False), str(tmp_path / "vectors.txt")
    design = json.dumps(serialize_design(study) | {"space": path})
    assert "does not offer" in get_response_text(post_design(client, design))
    for page in ("change/", "scorings/"):
        assert "valid choice" in get_response_text(
            submit_form(client, build_url(study, page), {"space": path})
        )
    post_design(client, design, space="minilm")
    assert sorted(Study.objects.values_list("space", flat=True)) == ["associative", "minilm"]


@pytest.mark.parametrize("content", ["", "words", "[1]", "{}", '{"format": 1}', "[" * 5000])
def test_load_design_rejects_invalid_file(client, content):
    assert "error" in get_response_text(post_design(client, content))
    assert not Study.objects.exists()


def test_start_from_example_creates_draft_with_new_seed(client, owner):
    load_bundled_items()
    text = get_response_text(client.post("/admin/studies/example/", {"slug": "mine"}, follow=True))
    assert Study.objects.get(owner=owner).arms.count() == 3
    assert "Wave 2 needs its Prolific completion code and stopped code." in text
    client.post("/admin/studies/example/", {"slug": "another"})
    assert len({*Study.objects.values_list("seed", flat=True)}) == 2


def test_outdated_scorer_is_reported_until_rescored(client, owner):
    study = create_test_study(owner=owner)
    enrol(study).answer()
    run_jobs()
    study.scorings.update(scorer="0")
    assert "until it is rescored" in get_response_text(client.get(build_url(study, "overview/")))
    assert "Needs rescoring" in get_response_text(client.get("/admin/"))
    client.post(build_url(study, f"scorings/{study.scoring_id}/"), {"adopt": ""})
    run_jobs()
    assert Study.objects.get().is_running
    assert [scoring.scores.count() for scoring in study.scorings.all()] == [1, 1]


@pytest.mark.parametrize("page", ["/admin/", "/admin/studies/study/"])
def test_demo_state_is_shut_only_while_study_runs(client, owner, page):
    Study.objects.filter(pk=create_test_study(owner=owner).pk).update(purpose="demo")
    assert "Shut while" not in get_response_text(client.get(page))
    create_test_study()
    assert "Shut while" in get_response_text(client.get(page))


def test_generate_items_creates_item_set(client):
    options = {"name": "Far apart", "space": "minilm", "count": 4}
    rejected = submit_form(client, "/admin/items/generate/", options | {"divergence": 1.5})
    assert ("The nearest was" in get_response_text(rejected), ItemSet.objects.count()) == (True, 0)
    submit_form(client, "/admin/items/generate/", options | {"divergence": 0.8})
    assert ItemSet.objects.get(slug="far-apart").items.count() == 4


def test_forms_reject_url_as_code_and_spaces_in_name(client, owner):
    study = create_test_study(build_task_block(), owner=owner, is_open=False)
    pasted = {"waves-0-completed_code": "https://app.prolific.com/submissions/complete?cc=C"}
    assert "not the whole address" in get_response_text(
        submit_form(client, build_url(study, "change/"), pasted)
    )
    assert study.waves.get().completed_code == "DONE"
    assert "with no spaces" in get_response_text(add_block(client, study, "break", name="my break"))


@pytest.mark.parametrize("page", ["/admin/", "overview/"])
def test_enrolled_count_matches_quota_count(client, owner, page):
    study = create_test_study(build_task_block(), owner=owner, quota=2)
    erase_enrolment([enrol(study), enrol(study)][0].enrolment)
    assert ParticipantClient(study).consent().json()["code"] == "full"
    response = client.get(page if page == "/admin/" else build_url(study, page))
    assert "2 of 2" in strip_tags(get_response_text(response))


def test_wave_inline_saves_new_wave_with_initial_values(client, owner):
    study = create_test_study(owner=owner, is_open=False)
    page = client.get(build_url(study, "change/"))
    assert 'name="waves-__prefix__-number" value="2"' in get_response_text(page)
    added = {"waves-TOTAL_FORMS": 2, "waves-1-number": 2, "waves-1-days_after": 0}
    submit_form(client, build_url(study, "change/"), added)
    assert [wave.number for wave in study.waves.all()] == [1, 2]
