"""The base class of the commands that need no database."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from scoring.errors import ScoringError


class ScoringCommand(BaseCommand):
    """Reports a `ScoringError` or an interrupt in one line, without a traceback."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except ScoringError as error:
            raise CommandError(str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
