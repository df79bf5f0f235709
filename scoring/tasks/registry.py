"""Discovery of the tasks, and lookup by name."""

import pkgutil
from importlib import import_module
from pathlib import Path

from scoring.errors import ScoringError
from scoring.tasks.base import Task
from scoring.tasks.feedback import Feedback


def discover_tasks() -> dict[str, Task]:
    """Import the modules of this package, and return each `TASK` by its name.

    A subpackage defines `TASK` in its `task` module; a plain module defines it directly.
    """
    entries = pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}.")
    modules = [import_module(f"{name}.task" if is_pkg else name) for _, name, is_pkg in entries]
    return {module.TASK.name: module.TASK for module in modules if hasattr(module, "TASK")}


def get_task(name: str) -> Task:
    """Return the task called `name`, or raise `ScoringError`."""
    if name not in TASKS:
        raise ScoringError(f"Unknown task “{name}”. Choose one of: {', '.join(TASKS)}.")
    return TASKS[name]


def get_feedback(task_name: str) -> Feedback:
    """Return an instance of the task's `feedback` class, or raise `ScoringError`."""
    task = get_task(task_name)
    return task.feedback(task)


TASKS = discover_tasks()
