"""Populate a study with scored responses, to measure pages and exports at scale.

    BISOCIATE_HOME=/tmp/full python -m benchmarks.bulk_data [--study SLUG] [--responses N]

It simulates `ORIGINAL_COUNT` participants and copies their rows. The copies are real participants,
so that results and percentiles include them: never run it on a home that holds real data.
"""

import argparse
import os
import uuid
from itertools import cycle

import django

ORIGINAL_COUNT = 48


def populate_study(study, responses=100_000):
    """Add participants until the counted enrolments of `study` have `responses` or more."""
    from django.db import transaction

    from instrument.simulation.services import simulate_participants
    from instrument.trials.models import Response

    counted_responses = Response.objects.filter(
        trial__enrolment__in=study.enrolments.filter_counted()
    )
    missing_count = responses - counted_responses.count()
    if missing_count <= 0:
        return
    for _ in simulate_participants(study, ORIGINAL_COUNT):
        pass
    simulated = study.enrolments.filter(participant__kind="simulated").order_by("-pk")
    originals = [_read_enrolment_rows(enrolment) for enrolment in simulated[:ORIGINAL_COUNT]]
    assert any(rows[Response] for _, rows in originals), "The study has no task."
    with transaction.atomic():
        for enrolment, rows in cycle(originals):
            if missing_count <= 0:
                break
            _copy_enrolment(enrolment, rows)
            missing_count -= len(rows[Response])


def _read_enrolment_rows(enrolment):
    """Return `enrolment` and its rows by model, in foreign-key dependency order."""
    from instrument.feedback.models import FeedbackShown
    from instrument.trials.models import Response, Score

    querysets = [
        enrolment.participant.consents.all(),
        enrolment.completions.all(),
        enrolment.question_answers.all(),
        enrolment.trials.all(),
        Response.objects.filter(trial__enrolment=enrolment),
        Score.objects.filter(response__trial__enrolment=enrolment),
        FeedbackShown.objects.filter(trial__enrolment=enrolment),
    ]
    return enrolment, {queryset.model: list(queryset.values()) for queryset in querysets}


def _copy_enrolment(original, rows):
    from instrument.studies.services.enrolment import create_enrolment
    from instrument.trials.models import Trial

    enrolment = create_enrolment(original.study, "real", arm=original.arm)
    for field in original._meta.concrete_fields:
        if field.name not in ("id", "participant", "number"):
            setattr(enrolment, field.attname, getattr(original, field.attname))
    enrolment.save()
    new_ids = {
        "enrolment_id": {original.pk: enrolment.pk},
        "participant_id": {original.participant_id: enrolment.participant_id},
    }
    for model, records in rows.items():
        copies = []
        for record in records:
            foreign_keys = {
                name: ids[record[name]] for name, ids in new_ids.items() if name in record
            }
            copies.append(
                model(**record | foreign_keys | {"id": uuid.uuid4() if model is Trial else None})
            )
        model.objects.bulk_create(copies)
        new_ids[f"{model._meta.model_name}_id"] = {
            record["id"]: copy.pk for record, copy in zip(records, copies, strict=True)
        }


def prepare_populated_study(slug="feedback-experiment", responses=100_000):
    """Prepare the site in BISOCIATE_HOME, populate the study `slug`, and return it."""
    if not os.environ.get("BISOCIATE_HOME"):
        raise SystemExit("Set BISOCIATE_HOME to a disposable directory.")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "instrument.settings")
    django.setup()
    from instrument.studies.bootstrap import prepare_site
    from instrument.studies.models import Study

    prepare_site()
    study = Study.objects.get(slug=slug)
    populate_study(study, responses)
    return study


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--study", default="feedback-experiment")
    parser.add_argument("--responses", type=int, default=100_000)
    options = parser.parse_args()
    study = prepare_populated_study(options.study, options.responses)
    print(f"{study.slug} has {study.enrolments.filter_counted().count():,} participants.")
