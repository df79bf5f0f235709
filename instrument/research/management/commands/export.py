"""The `export` command."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from instrument.research.exports.bundle import write_bundle
from instrument.research.exports.schema import Selection
from instrument.research.exports.scores import get_or_create_export_scoring
from instrument.studies.management.base import StudyCommand
from instrument.studies.models import Scoring, Study
from participants.models import Participant
from scoring.errors import ScoringError

Kind = Participant.Kind


class Command(StudyCommand):
    help = "Write a study's data as one zip: CSV, Excel and SPSS, with a codebook and an R script."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("-o", "--output", type=Path, required=True, metavar="FILE.zip")
        add("--include-simulated", action="store_true", help="with simulated people")
        add("--include-previews", action="store_true", help="with researchers' previews")
        add("--scoring", type=int, metavar="NUMBER", help="another scoring than the study's own")

    def handle_study(self, study: Study, options: dict[str, Any]) -> None:
        path = options["output"]
        if path.suffix.lower() != ".zip" or path.is_dir():
            raise ScoringError(f"Cannot write {path}: give the name of a file that ends in .zip.")
        scoring = _resolve_scoring(study, options["scoring"])
        simulated, previews = options["include_simulated"], options["include_previews"]
        selection = Selection(study, scoring, simulated=simulated, previews=previews)
        row_counts = write_bundle(selection, path)
        study.audit_entries.create(action="Exported the data, by command.")
        totals = "{participants:,} participants, {responses:,} responses".format_map(row_counts)
        self.stdout.write(f"Wrote {path}: {totals}.")
        excluded = study.enrolments.exclude(pk__in=selection.enrolments)
        for kind, plural in ((Kind.SIMULATED, "simulated"), (Kind.PREVIEW, "previews")):
            if count := excluded.filter(participant__kind=kind).count():
                self.stdout.write(f"Left out {plural}: {count:,}. --include-{plural} adds them.")


def _resolve_scoring(study: Study, scoring_id: int | None) -> Scoring | None:
    """Return the scoring `scoring_id` of `study`; for None, get or create the active one."""
    if scoring_id is None:
        return get_or_create_export_scoring(study)
    scorings = study.scorings.in_bulk()
    if scoring_id not in scorings:
        available = "; ".join(f"{pk} ({scoring})" for pk, scoring in scorings.items()) or "none"
        raise ScoringError(f"{study.slug} has no scoring {scoring_id}. It has: {available}.")
    return scorings[scoring_id]
