"""Preloading of models and word lists, so that no participant request waits for them."""

import gc
import logging
import threading
import time

from django.db import connection
from django.urls import reverse

import scoring
from instrument.infrastructure.database.monitor import verify_database_file
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.logging import describe_error
from instrument.jobs.broker import get_celery_app
from instrument.jobs.models import Job
from instrument.jobs.services import retry_failed_jobs
from instrument.studies.models import Block, Study
from scoring.spaces import integrity, list_corrupt_spaces, reload_corrupt_spaces
from scoring.tasks import get_task
from scoring.tasks.base import Answer

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 5
# "icecream" is out of vocabulary, so scoring it also loads the encoder.
_SAMPLE_ANSWER = Answer(["brick"], ["icecream"], ["wall"])


def preload_models() -> None:
    """Load the default space, then start a thread that loads the models of open studies."""
    scoring.score(["ocean", "music"], ["waves", "icecream"])
    reverse("health")  # Imports every view.
    get_celery_app().amqp  # noqa: B018 (Triggers Celery's lazy initialization.)
    gc.freeze()  # Otherwise each full collection traverses the word lists and blocks requests.
    threading.Thread(target=_poll_open_studies, name="preload", daemon=True).start()


def _repair_spaces() -> None:
    """Rebuild any corrupt space, and retry the jobs that failed because of it."""
    if names := list_corrupt_spaces():
        logger.warning("The cached vectors of %s are corrupt. Rebuilding.", ", ".join(names))
        reload_corrupt_spaces()
        retry_failed_jobs(Job.objects.filter(error__startswith=integrity.ERROR_PREFIX))


def _poll_open_studies() -> None:
    blocks = Block.objects.filter(study__state=Study.State.OPEN, kind=Block.Kind.TASK)
    import scipy.optimize  # noqa: F401 (Needed by large bridges; too slow to import at start-up.)

    attempted: set[tuple[str, str]] = set()
    while True:
        try:
            verify_database_file()
            _repair_spaces()
            required = set(blocks.values_list("study__scoring__space_name", "pool__task"))
            connection.close()
            for space_name, task_name in required - attempted:
                attempted.add((space_name, task_name))
                get_task(task_name).score(_SAMPLE_ANSWER, scoring.load_space(space_name))
                gc.freeze()
        except SiteError:
            pass  # The sweeper reports it.
        except Exception as error:
            logger.warning("Could not preload a model: %s", describe_error(error))
            connection.close()
        time.sleep(POLL_INTERVAL_SECONDS)
