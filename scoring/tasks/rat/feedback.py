"""The Remote Associates dashboard data."""

from scoring import metrics
from scoring.spaces import Space
from scoring.tasks.base import Answer, Result, Values
from scoring.tasks.feedback import Context, Feedback
from scoring.words import clean


class RatFeedback(Feedback):
    """Compares the answer's similarity to the cues with the solution's and a random word's."""

    percentile_columns = ("correct",)

    def get_headline_scores(self, answer: Answer, result: Result, space: Space) -> Values:
        return {"correct": result.values["correct"]}

    def explain_result(self, answer: Answer, result: Result, space: Space) -> Context:
        solutions, word = self.task.get_answer_key(answer), clean(" ".join(answer.words))
        solution = word if result.values["correct"] else solutions[0]
        solution_result = self.task.score(Answer(answer.prompts, [solution], solutions), space)
        baseline = metrics.similarities(
            space.embed(answer.prompts), space.get_foil_vectors(1)[:, 0]
        )
        return {
            "word": word,
            "solution": solution,
            "other_solutions": [other for other in solutions if other != solution],
            "near_miss": result.values["near_miss"],
            "closeness": {
                "answer": result.values["simple_alignment"],
                "solution": solution_result.values["simple_alignment"],
                "random": float(baseline.mean()),
            },
        }
