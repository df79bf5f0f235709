"""The counts of the overview, the front page and methods.md, against a record of events."""

import re
from collections import Counter

import pytest
from django.utils.html import strip_tags

from instrument.items.models import compute_item_key
from instrument.research.exports import documents
from instrument.research.exports.bundle import TABLES
from instrument.research.exports.schema import Selection
from instrument.research.exports.snapshot import SpooledTable
from instrument.studies.services.enrolment import create_enrolment
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from instrument.trials.services.flow import advance_to_current_block, complete_page_block
from tests.support.cohorts import RAT_ITEMS, for_random_examples, roll_back_afterwards
from tests.support.studies import build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db

OUTCOMES = ["consented", "randomised", "stopped", "completed", "erased"]


def render_methods(study, directory):
    selection = Selection(study, study.scoring)
    metadata = documents.read_metadata(
        selection, [SpooledTable(table, selection, directory) for table in TABLES]
    )
    return dict(documents.render_documents(metadata, []))["methods.md"]


def create_enrolment_with_outcome(study, kind, outcome):
    enrolment = create_enrolment(study, kind)
    if outcome in ("randomised", "completed"):
        block = advance_to_current_block(enrolment)
    if outcome == "completed":
        complete_page_block(enrolment, block, "")
        advance_to_current_block(enrolment)
    elif outcome == "stopped":
        stop_enrolment(enrolment)
    elif outcome == "erased":
        erase_enrolment(enrolment)


def test_participant_counts_match_recorded_outcomes(admin_client, tmp_path):
    blocks = [{"name": "note", "kind": "instructions", "arm": arm} for arm in "ab"]
    study = create_test_study(*blocks, arms=["a", "b"])

    @for_random_examples
    def check_counts(random):
        kinds = random.choices(["real", "simulated", "preview"], [4, 1, 1], k=random.randint(0, 14))
        events = [(kind, random.choice(OUTCOMES)) for kind in kinds]
        with roll_back_afterwards():
            for kind, outcome in events:
                create_enrolment_with_outcome(study, kind, outcome)
            overview = strip_tags(
                admin_client.get(f"/admin/studies/study/{study.pk}/overview/").text
            )
            [listed] = admin_client.get("/admin/").context["studies"]
            methods = render_methods(study, tmp_path)
        real = Counter(outcome for kind, outcome in events if kind == "real")
        simulated_count = sum(kind == "simulated" and end != "erased" for kind, end in events)

        def read_count(pattern, text):
            return int(match[1]) if (match := re.search(pattern, text)) else 0

        assert listed.enrolled_count == read_count(r"Enrolled: (\d+)", overview) == real.total()
        assert read_count(r"counting (\d+) since erased", overview) == real["erased"]
        assert read_count(r"There are (\d+): see", overview) == simulated_count
        assert read_count(r"a further (\d+) had their data erased", methods) == real["erased"]
        assert (
            f"Of the {real.total() - real['erased']} who consented and whose data remain, "
            f"{real['randomised'] + real['completed']} had been randomised and "
            f"{real['completed']} had completed"
        ) in methods

    check_counts()


@pytest.mark.parametrize("selection", ["parallel", "sampled"])
def test_trial_counts_match_trials_taken(admin_client, tmp_path, selection):
    item_set = {"slug": "rat", "name": "RAT", "task": "rat", "citation": "", "items": RAT_ITEMS}
    selections = {"pre": "parallel" if selection == "parallel" else "fixed", "post": selection}
    keys = [compute_item_key("rat", item["prompts"], 1) for item in RAT_ITEMS]
    blocks = [
        build_task_block(
            name=name,
            item_set="rat",
            selection=value,
            count=2 if value == "fixed" else None,
            items=keys,
            feedback="none",
        )
        for name, value in selections.items()
    ]
    study = create_test_study(*blocks, item_sets=[item_set])
    participant = enrol(study)
    while participant.start().status_code != 204:
        participant.answer(["light"])
    taken = Counter(participant.enrolment.trials.values_list("block__name", flat=True))

    stated = re.findall(r"(\w+) \(remote associates, (\d+) ", render_methods(study, tmp_path))
    assert {name: int(count) for name, count in stated} == taken
    overview = admin_client.get(f"/admin/studies/study/{study.pk}/overview/").text
    assert [int(count) for count in re.findall(r"RAT: (\d+),", overview)] == [*taken.values()]
