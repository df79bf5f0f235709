"""Paths of the top-level `fixtures`, `static` and `templates` directories."""

from pathlib import Path

# A wheel bundles the directories inside this package; a checkout has them in the repository root.
_WHEEL_ASSETS = Path(__file__).resolve().parent / "assets"
ASSETS_DIRECTORY = _WHEEL_ASSETS if _WHEEL_ASSETS.is_dir() else _WHEEL_ASSETS.parents[1]
FIXTURES_DIRECTORY = ASSETS_DIRECTORY / "fixtures"
