"""The input of every originality predictor."""

from dataclasses import dataclass

OBJECT_HEADERS = ("object", "item", "prompt")  # Accepted file headers for `Idea.object`.


@dataclass(frozen=True)
class Idea:
    """One proposed use for an object."""

    object: str
    text: str
    english: str = ""  # The translation of `text`, for a model trained with translations.
