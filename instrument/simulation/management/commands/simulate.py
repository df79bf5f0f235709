"""The `simulate` command."""

from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from instrument.simulation.services import simulate_participants
from instrument.studies.management.base import StudyCommand
from instrument.studies.models import Study


class Command(StudyCommand):
    help = "Add simulated people to a study, flagged as such, to pilot an analysis."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--participants", type=int, required=True, metavar="N")

    def handle_study(self, study: Study, options: dict[str, Any]) -> None:
        count = options["participants"]
        for _ in tqdm(
            simulate_participants(study, count), total=count, unit=" people", disable=None
        ):
            pass
        study.audit_entries.create(action=f"Simulated {count} participants, by command.")
        self.stdout.write(
            f"Added {count:,} simulated people to {study.slug}. Export them with: "
            f"bisociate export {study.slug} -o pilot.zip --include-simulated"
        )
