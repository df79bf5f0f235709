"""Job handlers of blind rating."""

from instrument.jobs.models import Job
from instrument.rating.models import Panel
from instrument.rating.services.collection import collect_answers


def run_collection(job: Job, panel_id: int) -> None:
    for panel in Panel.objects.filter(pk=panel_id):
        collect_answers(panel)
