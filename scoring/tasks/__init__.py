"""The tasks: one package each, found by `registry` and implementing `base.Task`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scoring.tasks.registry import TASKS, get_feedback, get_task

__all__ = ["TASKS", "get_feedback", "get_task"]


def __getattr__(name: str) -> Any:
    """Import the registry on first use, so that `import scoring` loads only the bridge task."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("scoring.tasks.registry"), name)
