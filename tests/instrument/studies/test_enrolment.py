"""Tests of enrolment, randomisation, payment and withdrawal."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from instrument.studies.models import Enrolment, Erasure, Payment, Study
from instrument.studies.randomisation import choose_from_permuted_blocks
from instrument.studies.selectors import get_completion_code
from instrument.studies.services.enrolment import sign_in_with_code, start_preview
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from instrument.trials.models import Response, Score, Trial
from participants.models import Browser, Consent, Participant
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

ARMS = ["a", "b", "c"]


def create_study_with_arms(*shared_blocks, **design):
    return create_test_study(
        *shared_blocks, *(build_task_block(arm=arm) for arm in ARMS), arms=ARMS, **design
    )


def test_consent_is_idempotent(db):
    person = enrol(create_test_study())
    person.consent()
    assert (Enrolment.objects.count(), Consent.objects.get().form.version) == (1, 1)


@pytest.mark.parametrize("query", ["", "PROLIFIC_PID={{%25PROLIFIC_PID%25}}", "PROLIFIC_PID==1"])
def test_consent_rejects_invalid_recruitment_id(db, query):
    response = ParticipantClient(create_test_study(platform="prolific"), query).consent()
    assert (response.json()["code"], Participant.objects.count()) == ("no_recruitment_id", 0)


def test_recruitment_id_resumes_study_without_access_to_answers(db):
    study = create_test_study(build_task_block(count=2), platform="prolific")
    first = enrol(study, "PROLIFIC_PID=abc")
    answered = first.answer()
    first.save_draft(first.start().json(), ["secret"])
    run_jobs()
    second = enrol(study, "PROLIFIC_PID=ABC")
    resumed = second.start()
    assert (Enrolment.objects.count(), resumed.json()["n"]) == (1, 3)
    assert b"secret" not in resumed.content
    assert second.get_scores(answered).status_code == 404

    digest = Browser.objects.get(proof="recruitment_id").digest
    assert sign_in_with_code("AAAA-AAAA-AAAA-AAAA", digest) is None
    sign_in_with_code(first.enrolment.participant.code.lower().replace("-", " "), digest)
    assert second.get_scores(answered).status_code == 200


def test_new_recruitment_id_in_shared_browser_creates_enrolment(db):
    person = enrol(create_test_study(platform="prolific"), "PROLIFIC_PID=one")
    earlier = person.answer()
    person.query = "PROLIFIC_PID=two"
    person.consent()
    assert person.enrolment.participant.recruitment_id == "two"
    assert (person.get_scores(earlier).status_code, person.start().status_code) == (404, 200)


def test_consent_rejects_participants_of_excluded_study(db):
    earlier, later = create_test_study(platform="prolific"), create_test_study(platform="prolific")
    later.excludes.add(earlier)
    enrol(earlier, "PROLIFIC_PID=stayed")
    erase_enrolment(enrol(earlier, "PROLIFIC_PID=erased").enrolment)
    responses = [
        ParticipantClient(later, f"PROLIFIC_PID={name}").consent()
        for name in ("stayed", "erased", "new")
    ]
    assert [response.json().get("code") for response in responses] == [
        "ineligible",
        "ineligible",
        None,
    ]


def test_arm_is_assigned_at_first_arm_specific_block(db):
    person = enrol(create_study_with_arms(build_task_block("rat")))
    person.answer()
    assert person.enrolment.arm is None
    person.start()
    assert person.enrolment.trials.get(is_open=True).block.arm == person.enrolment.arm


def test_concurrent_enrolments_respect_quota_and_balance_arms(transactional_db):
    study = create_study_with_arms(quota=12)
    start_preview(study, "researcher", None)

    def enrol_and_start(_):
        person = ParticipantClient(study)
        try:
            return person.consent().json().get("code") or person.start().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert Counter(pool.map(enrol_and_start, range(16))) == {200: 12, "full": 4}
    assert Counter(row.arm.name for row in study.enrolments.filter_counted()) == dict.fromkeys(
        ARMS, 4
    )


def test_permuted_blocks_contain_each_arm_once():
    sequence = [choose_from_permuted_blocks(ARMS, index, "seed") for index in range(300)]
    blocks = {tuple(sequence[start : start + 3]) for start in range(0, 300, 3)}
    assert len(blocks) == 6
    assert all(sorted(block) == ARMS for block in blocks)


def test_preview_is_not_resumed_by_participant(db):
    person = enrol(create_test_study())
    start_preview(person.study, Browser.objects.get().digest, None)
    assert person.start().status_code == 403
    person.consent()
    assert person.enrolment.is_real


def test_demo_is_closed_while_research_study_is_open(db):
    demo = create_test_study()
    Study.objects.update(purpose="demo")
    player = enrol(demo)
    create_test_study()
    assert (ParticipantClient(demo).consent().status_code, player.start().status_code) == (403, 403)


def test_stop_enrolment_keeps_answers_and_records_payment(db):
    person = enrol(
        create_test_study(build_task_block(count=2), platform="prolific"), "PROLIFIC_PID=abc"
    )
    person.answer()
    stop_enrolment(person.enrolment)
    assert (person.start().status_code, Response.objects.count()) == (204, 1)
    assert Payment.objects.get().outcome == "stopped"


def test_erase_enrolment_keeps_count_and_blocks_reenrolment(db):
    study = create_study_with_arms(platform="prolific")
    person = enrol(study, "PROLIFIC_PID=abc")
    person.answer()
    run_jobs()
    arm = person.enrolment.arm
    erase_enrolment(person.enrolment)
    for model in (Participant, Browser, Consent, Enrolment, Trial, Response, Score):
        assert not model.objects.exists()
    assert (Erasure.objects.get().arm, Payment.objects.get().recruitment_id) == (arm, "abc")
    assert person.consent().json()["code"] == "already_took_part"


def create_two_wave_study(platform):
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    study = create_test_study(build_task_block(), build_task_block("rat", wave=2), waves=waves)
    study.platform = platform
    study.save()
    return study


def test_stop_enrolment_does_not_pay_for_unstarted_wave(db):
    person = enrol(create_two_wave_study("prolific"), "PROLIFIC_PID=abc")
    person.answer()
    Enrolment.objects.update(wave_opens_at=timezone.now())
    stop_enrolment(person.enrolment)
    assert list(Payment.objects.values_list("wave__number", "outcome")) == [(1, "completed")]
    assert get_completion_code(person.enrolment) == "DONE"


def test_later_wave_link_rejects_new_participant(db):
    response = ParticipantClient(
        create_two_wave_study("prolific"), "wave=2&PROLIFIC_PID=new"
    ).consent()
    assert (response.json()["code"], Participant.objects.count()) == ("not_recognised", 0)


def test_new_survey_code_requires_personal_code(db):
    person = enrol(create_two_wave_study("sona"), "id=111")
    person.answer()
    Enrolment.objects.update(wave_opens_at=timezone.now())
    person.query = "wave=2&id=222"
    assert person.consent().json()["code"] == "not_recognised"  # The browser may be shared.

    sign_in_with_code(person.enrolment.participant.code, Browser.objects.get().digest)
    assert person.consent().status_code == 200
    assert ParticipantClient(person.study, "id=111").consent().json()["code"] == "already_took_part"
    person.query = "wave=2&id=333"
    assert person.consent().json()["code"] == "not_recognised"
    assert person.answer()["task"] == "rat"
    paid = Payment.objects.values_list("wave__number", "recruitment_id")
    assert (Enrolment.objects.count(), sorted(paid)) == (1, [(1, "111"), (2, "222")])
