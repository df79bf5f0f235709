"""Job handlers that create and delete simulated participants."""

from instrument.jobs.models import Job
from instrument.rating.models import DistinctAnswer
from instrument.research.models import Report
from instrument.simulation.services import simulate_participants
from instrument.studies.models import Study
from participants.models import Participant


def run_simulation(job: Job, study_id: int, participants: int) -> None:
    """Simulate `participants` participants. A retry resumes from the committed `job.progress`."""
    for _ in simulate_participants(Study.objects.get(pk=study_id), participants, job):
        pass


def delete_simulation(job: Job, study_id: int) -> None:
    """Delete the study's simulated participants, with the answers to rate and reports from them."""
    simulated = Participant.objects.filter(kind=Participant.Kind.SIMULATED)
    participants = list(simulated.filter(enrolment__study=study_id))
    for deleted_count, participant in enumerate(participants, start=1):
        participant.delete()
        job.report_progress(deleted_count / len(participants))
    DistinctAnswer.objects.filter(panel__study=study_id, panel__simulated=True).delete()
    Report.objects.filter(scoring__study=study_id, simulated=True).delete()
