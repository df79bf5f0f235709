"""Loading of the studies in `fixtures/studies`."""

from django.conf import settings
from django.db import transaction

from instrument.items.bundled import Data, load_fixtures_once
from instrument.jobs.services import enqueue
from instrument.studies.designs import create_study
from instrument.studies.models import Study
from instrument.studies.services.lifecycle import open_study
from instrument.studies.services.scorings import get_or_create_scoring
from scoring.spaces import DEFAULT_SPACE, load_space, minilm


def load_bundled_studies() -> None:
    """Create each bundled study once, and upgrade an outdated demo and free play."""
    load_fixtures_once("studies", _create_bundled_study)
    _upgrade_bundled_studies()


def _create_bundled_study(design: Data) -> None:
    study = create_study(design, design["slug"])
    study.purpose = design["purpose"]
    study.save(update_fields=["purpose"])
    # On a public site, strangers could enrol before anyone has set a quota or a consent text.
    if study.purpose != Study.Purpose.RESEARCH and not settings.PUBLIC_URL:
        open_study(study)


def _upgrade_bundled_studies() -> None:
    """Switch the demo and free play to the installed scorer, and enqueue their rescoring.

    They need no researcher's approval. They switch at once, so open trials and pending jobs go on.
    """
    studies = Study.objects.exclude(purpose=Study.Purpose.RESEARCH).exclude(state=Study.State.DRAFT)
    for study in studies:
        if not (old := study.scoring):
            continue
        # `minilm` was the default space as long as the bridge task was at version 1.
        had_default = old.space_name == minilm.NAME and old.get_task_version("bridge") == 1
        space_name = DEFAULT_SPACE if had_default and old.is_outdated else old.space_name
        is_rebuilt = space_name == DEFAULT_SPACE and old.space != load_space().identity
        if not (old.is_outdated or is_rebuilt):
            continue
        arguments = {"space_name": space_name, "extra_solutions": old.extra_solutions}
        with transaction.atomic():
            if space_name == DEFAULT_SPACE:  # Another space may fail to load; its job reports that.
                study.scoring = get_or_create_scoring(study, space_name, old.extra_solutions)
                study.save(update_fields=["scoring"])
            enqueue("rescore", study_id=study.pk, adopt=True, **arguments)
