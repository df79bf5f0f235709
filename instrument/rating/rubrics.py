"""The tasks' rating rubrics, translated lazily."""

from typing import cast

from django.utils.translation import gettext_lazy

from scoring.tasks import TASKS
from scoring.tasks.base import Rubric

INVALID_RATING = 0
WHOLE_RESPONSE_POSITION = 0  # The position of a rated answer that is not one word or idea.


def _translate_rubric(rubric: Rubric) -> Rubric:
    texts = (rubric.prompt_label, rubric.question, *rubric.scale)
    prompt_label, question, *scale = (cast(str, gettext_lazy(text)) for text in texts)
    return rubric._replace(prompt_label=prompt_label, question=question, scale=tuple(scale))


RUBRICS = {name: _translate_rubric(task.rubric) for name, task in TASKS.items() if task.rubric}
