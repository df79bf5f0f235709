"""Tests of bundled studies, design files, digests and design validation."""

import json
from statistics import mean

import pytest
from django.core.exceptions import ValidationError

from instrument.items.models import Item, ItemSet, Norm
from instrument.studies.bootstrap import prepare_site
from instrument.studies.designs import create_study, serialize_design
from instrument.studies.markdown import render_markdown
from instrument.studies.models import Scoring, Study
from instrument.studies.pools import get_percent_solved, select_items
from instrument.studies.services.enrolment import create_enrolment
from instrument.studies.services.lifecycle import close_study, open_study
from scoring.tasks import TASKS, get_feedback
from scoring.tasks.feedback import Feedback
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


def test_demo_has_practice_timed_and_bridge_trials():
    prepare_site()
    participant = enrol(Study.objects.get(slug="demo"))
    trials = [participant.answer() for _ in range(9)]
    assert participant.start().status_code == 204
    assert [(trial["practice"], trial["seconds"]) for trial in trials[:6]] == [
        (True, None),
        *[(False, 30)] * 5,
    ]
    assert len({(len(trial["prompts"]), trial["n"]) for trial in trials[6:]}) == 3


def test_prepare_site_keeps_edits_and_deletions():
    prepare_site()
    assert Item.objects.filter(item_set__slug="compound-rat").count() == 144
    assert Norm.objects.count() == 144 * 4
    assert Item.objects.filter(item_set__task="bridge").count() >= 60
    Item.objects.filter(prompts__0="cottage").update(solutions=["curd"])
    ItemSet.objects.filter(task="dat").delete()
    prepare_site()
    assert Item.objects.get(prompts__0="cottage").solutions == ["curd"]
    assert not ItemSet.objects.filter(task="dat").exists()


def test_bundled_experiment_has_matched_forms_without_demo_items():
    prepare_site()
    study = Study.objects.get(slug="feedback-experiment")
    assert study.state == "draft"
    with pytest.raises(ValidationError, match="completion code"):
        open_study(study)
    study.waves.update(completed_code="DONE", stopped_code="STOPPED")
    open_study(study)

    blocks = list(study.blocks.filter(selection="parallel", item_set__task="rat"))
    forms = blocks[0].pool["forms"]
    solved = [mean(get_percent_solved(item, 15) for item in form) for form in forms]
    assert max(solved) - min(solved) < 1
    demo = Study.objects.get(slug="demo").blocks.filter(pool__isnull=False)
    shown_in_demo = {item["key"] for block in demo for item in block.pool["forms"][0]}
    pretests = set()
    for _ in forms:
        enrolment = create_enrolment(study, "real")
        item_keys = [{item["key"] for item in select_items(enrolment, b, b.pool)} for b in blocks]
        assert len(set().union(*item_keys) - shown_in_demo) == 30
        pretests.add(frozenset(item_keys[0]))
    assert len(pretests) == 3


def test_digest_is_independent_of_site_items():
    study = create_test_study(build_task_block("rat"), build_task_block(arm="a"), arms=["a", "b"])
    saved = json.dumps(serialize_design(study))
    ItemSet.objects.all().delete()
    copy = create_study(json.loads(saved), "copy")
    open_study(copy)
    assert copy.digest == study.digest

    Item.objects.filter(prompts__0="cottage").update(solutions=["curd"])
    study.title, study.quota = "Renamed since", 9
    clone = create_study(serialize_design(study), "clone")
    open_study(clone)
    assert clone.digest == study.digest
    assert clone.blocks.first().item_set.items.first().solutions == ["cheese"]
    assert Item.objects.filter(solutions=["curd"]).exists()
    assert [row.name for row in ItemSet.objects.filter(task="rat")] == ["rat", "rat (copy 1)"]


def test_parallel_forms_without_norms_match_in_size():
    words = ["ocean", "music", "winter", "kitchen", "letter"]
    items = [{"prompts": words[:m], "n": 2} for m in (2, 3, 4, 5)]
    item_set = {"slug": "sizes", "name": "Sizes", "task": "bridge", "citation": "", "items": items}
    blocks = [
        build_task_block(name=n, item_set="sizes", selection="parallel", count=2) for n in "ab"
    ]
    forms = create_test_study(*blocks, item_sets=[item_set]).blocks.first().pool["forms"]
    assert [sum(len(item["prompts"]) for item in form) for form in forms] == [7, 7]


def test_prepare_site_rescores_only_demo_and_free_play():
    prepare_site()
    research = create_test_study()
    close_study(research)
    enrol(Study.objects.get(slug="demo")).answer()
    run_jobs()
    Scoring.objects.update(scorer="0")
    prepare_site()
    run_jobs()
    demo, play = Study.objects.exclude(purpose="research").order_by("slug")
    assert (demo.is_running, play.is_running, demo.scoring.scores.count()) == (True, True, 1)
    assert Study.objects.get(pk=research.pk).needs_rescoring


@pytest.mark.parametrize("task", TASKS.values(), ids=list(TASKS))
def test_has_meter_matches_explainer(task):
    assert task.has_meter == (type(get_feedback(task.name)).read_meter is not Feedback.read_meter)


def test_digest_changes_with_design():
    assert (
        create_test_study(build_task_block(seconds=10)).digest
        != create_test_study(build_task_block(seconds=11)).digest
    )


@pytest.mark.parametrize(
    ("blocks", "design", "message"),
    [
        ([build_task_block("rat", feedback="live")], {}, "cannot be live"),
        ([build_task_block(count=3)], {}, "needs 3 items"),
        ([build_task_block(), build_task_block(name="again")], {}, "has not met"),
        ([build_task_block(), build_task_block("rat", name="bridge")], {}, "two blocks named"),
        ([build_task_block(item_set=None)], {}, "needs an item set"),
        ([build_task_block(selection="parallel")], {}, "two or more blocks"),
        ([build_task_block(wave=2)], {"waves": [{"number": 2}]}, "Number the waves"),
        ([build_task_block(wave=2)], {"waves": [{"number": 1}]}, "wave 2, which does not exist"),
        ([build_task_block()], {"waves": [{"number": 1}, {"number": 2}]}, "Wave 2 has no block"),
        ([build_task_block()], {"arms": ["a", "b"]}, "do not differ"),
        (
            [build_task_block(), build_task_block("rat", wave=2)],
            {"platform": "prolific", "waves": [{"number": 1}, {"number": 2}]},
            "Wave 2 needs a wait",
        ),
        ([build_task_block()], {"consent": " "}, "consent form"),
        ([{"name": "q", "kind": "questionnaire"}], {}, "no questions"),
        ([{"name": "e", "kind": "example"}], {}, "worked example"),
    ],
)
def test_open_study_rejects_invalid_design(blocks, design, message):
    study = create_test_study(*blocks, is_open=False, **design)
    with pytest.raises(ValidationError, match=message):
        open_study(study)
    assert Study.objects.get().state == "draft"


@pytest.mark.parametrize(
    "design",
    [
        [],
        {"format": 2},
        {"format": 1, "title": "T"},
        {"format": 1, "title": "T", "consent": "C", "blocks": [{"name": "b", "kind": "dance"}]},
        {"format": 1, "title": "T", "consent": "C", "blocks": [{"item_set": "absent"}]},
    ],
)
def test_create_study_rejects_invalid_file_atomically(design):
    with pytest.raises(ValidationError):
        create_study(design, "bad")
    assert not Study.objects.exists()


def test_render_markdown_emits_no_script_or_image():
    html = render_markdown("**a** <script>x</script> [b](javascript:x) ![c](https://a.example/c)")
    assert "<strong>a</strong>" in html
    assert not any(part in html for part in ("<script", 'href="javascript', "<img"))
