"""The base class of the commands that operate on one study."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from instrument.studies.bootstrap import has_pending_migrations, prepare_site
from instrument.studies.erasure_journal import replay_erasures
from instrument.studies.models import Study
from scoring.errors import ScoringError


class StudyCommand(BaseCommand):
    """A command that takes a study's slug and needs no running server."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="STUDY", help="its short name, as in /s/STUDY/")

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        try:
            self.handle_study(_load_study(slug), options)
        except ScoringError as error:
            raise CommandError(error) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    def handle_study(self, study: Study, options: dict[str, Any]) -> None:
        raise NotImplementedError


def _load_study(slug: str) -> Study:
    """Return the study `slug`, first preparing a new or outdated site. Raises `ScoringError`."""
    matches = Study.objects.filter(slug=slug)
    if has_pending_migrations() or not matches.exists():
        prepare_site()
    else:
        replay_erasures()
    if study := matches.first():
        return study
    slugs = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
    raise ScoringError(f"There is no study “{slug}” in {settings.HOME}. This site has: {slugs}.")
