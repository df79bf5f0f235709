"""Splitting cells into ideas, for tasks that score each idea separately."""

import re

from scoring.originality.validity import is_list
from scoring.tasks.base import Task

_BULLET = re.compile(r"^(\d{1,2}\)|\d{1,2}\.(?!\d)|[-*•](?=\s))\s*")


def is_idea_task(task: Task) -> bool:
    """Return whether a person may give any number of ideas, each of which is one answer."""
    return task.widget == "ideas"


def has_variable_word_count(task: Task) -> bool:
    """Return whether each item of `task` specifies its own number of words."""
    return task.n is None and not is_idea_task(task)


def split_ideas(cell: str, separator: str = "") -> list[str]:
    """Split `cell` at line breaks and at `separator`, and strip list bullets."""
    lines = (cell.replace(separator, "\n") if separator else cell).splitlines()
    lines = [line.strip() for line in lines if line.strip()]
    return [idea for line in lines if (idea := _strip_bullet(line, is_only_line=len(lines) == 1))]


def _strip_bullet(line: str, *, is_only_line: bool) -> str:
    """Strip a leading bullet, unless `line` is a one-line list that must be detected as such."""
    bullet = _BULLET.match(line)
    if not bullet:
        return line
    rest = line[bullet.end() :]
    if bullet[1] == "-" and not is_only_line:  # Lines separate the ideas, so later dashes are text.
        return rest
    return line if is_list(f"{bullet[1]} {rest}") else rest
