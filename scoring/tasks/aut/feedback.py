"""The Alternative Uses dashboard data."""

from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING

from scoring.spaces import Space
from scoring.tasks.base import Answer, Result, Values
from scoring.tasks.feedback import Context, Feedback

if TYPE_CHECKING:
    from scoring.tasks.aut.base import AlternativeUses

BEST_IDEA_COUNT = 3


class AutFeedback(Feedback):
    """Reports one participant's summary scores, and the originality of each idea."""

    task: AlternativeUses
    percentile_columns = ("originality",)

    def get_headline_scores(self, answer: Answer, result: Result, space: Space) -> Values:
        [summary] = self.task.summarise_sample([replace(answer, person="one")], [result], space)
        return {name: summary[name] for name in self.task.headline}

    def explain_result(self, answer: Answer, result: Result, space: Space) -> Context:
        pairs = zip(answer.words, result.words, strict=False)
        ideas: list[Context] = [{"text": text, **scores} for text, scores in pairs]
        distinct_ideas = []
        for first, *repeats in self.task.group_duplicates(answer, result):
            for index in repeats:
                ideas[index]["duplicate_of"] = ideas[first]["text"]
            wordings = [ideas[index] for index in (first, *repeats)]
            distinct_ideas.append(max(wordings, key=itemgetter("originality")))
        ranked_ideas = sorted(distinct_ideas, key=itemgetter("originality"), reverse=True)
        return {
            "ideas": [idea for idea in ideas if idea["text"].strip()],
            "best": ranked_ideas[:BEST_IDEA_COUNT],
            "elaboration": result.values["elaboration"],
            "new_object": result.values["new_object"],
            "tip": {"kind": "property", "word": ranked_ideas[0]["text"]} if ranked_ideas else None,
        }
