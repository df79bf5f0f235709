"""`bisociate spaces`: list embedding spaces, or prepare them ahead of use."""

from typing import Any

from django.core.management.base import CommandParser

from instrument.scorer.management.base import ScoringCommand
from scoring import load_space
from scoring.spaces import SPACE_KINDS, glove_840b
from scoring.spaces.cache import get_cache_directory
from scoring.spaces.catalogue import list_prepared_spaces


class Command(ScoringCommand):
    help = "List the embedding spaces. With names, download or convert those spaces now."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="*", metavar="SPACE", help="a name or a file to prepare")

    def handle(self, *args: Any, names: list[str], **options: Any) -> None:
        for name in names:
            self._prepare_space(name)
        if not names:
            self._list_spaces()

    def _prepare_space(self, name: str) -> None:
        if name == glove_840b.NAME:  # No other caller starts its 2 GB download.
            glove_840b.prepare_space()
        space = load_space(name)
        rows, columns = space.vectors.shape
        self.stdout.write(
            f"{space.identity} is ready: {rows:,} reference words, {columns} dimensions."
        )

    def _list_spaces(self) -> None:
        self.stdout.write(f"Ready, in {get_cache_directory()}:")
        lines = [
            f"  {space.name:32} {space.identity}  ({space.directory.name})"
            for space in list_prepared_spaces()
        ]
        self.stdout.write("\n".join(lines) or "  none yet")
        self.stdout.write("\nPrepare one with `bisociate spaces SPACE`, where SPACE is:")
        for name, description in SPACE_KINDS.items():
            self.stdout.write(f"  {name:32} {description}")
