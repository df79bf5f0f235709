"""The `rescore` command."""

import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from instrument.jobs.models import Job
from instrument.jobs.runner import run_job
from instrument.studies.management.base import StudyCommand
from instrument.studies.models import Study
from instrument.studies.services.scorings import get_active_solutions, get_or_create_scoring
from instrument.trials.services.rescore import request_recomputation, request_rescoring
from scoring.errors import ScoringError


class Command(StudyCommand):
    help = "Score a study's responses again, beside the scores that they have."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--space", metavar="NAME|PATH", help="by default, the one that the study uses")
        add("--adopt", action="store_true", help="switch dashboards and exports to the new scores")
        add("--force", action="store_true", help="recompute stored scores, and replace wrong ones")

    def handle_study(self, study: Study, options: dict[str, Any]) -> None:
        active = study.scoring if study.is_frozen else None
        space = options["space"] or (active.space_name if active else study.space)
        if Path(space).is_file():  # Workers have a different working directory.
            space = str(Path(space).resolve())
        solutions = get_active_solutions(study)
        scoring = get_or_create_scoring(study, space, solutions)
        if options["force"]:
            _run_job_until_finished(request_recomputation(scoring))
            self.stdout.write(str(study.audit_entries.filter(action__startswith="Recomputed")[0]))
        _run_job_until_finished(request_rescoring(study, space, solutions, adopt=options["adopt"]))
        study.refresh_from_db()
        score_count = scoring.scores.count()
        self.stdout.write(f"Scoring {scoring.pk} ({scoring}) has {score_count:,} scores.")
        self.stdout.write(
            "The study uses it."
            if study.scoring_id == scoring.pk
            else f"Export it with --scoring {scoring.pk}, or switch the study to it with --adopt."
        )


def _run_job_until_finished(job: Job) -> None:
    """Run `job`, or wait for the worker that claimed it. Raise `ScoringError` if it fails."""
    while True:
        run_job(job.pk)
        job.refresh_from_db()
        if job.status == Job.Status.DONE:
            return
        if job.status == Job.Status.FAILED:
            raise ScoringError(job.error)
        time.sleep(0.5)
