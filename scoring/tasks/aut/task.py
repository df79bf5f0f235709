"""The registered Alternative Uses task: English, rated by the shipped model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scoring.lexicons.english import ENGLISH
from scoring.metrics import Array
from scoring.originality import normalisation
from scoring.originality.idea import Idea
from scoring.spaces import load_space, minilm
from scoring.tasks.aut.base import AlternativeUses
from scoring.words import in_dictionary, lemmas

if TYPE_CHECKING:
    from scoring.originality.english.model import EnglishModel

# Omitted from idea keys, so that "make a hat" equals "hat".
_LIGHT_VERBS = frozenset({"make", "create", "become", "turn", "serve", "act", "can"})


class EnglishUses(AlternativeUses):
    """Rates English ideas with the shipped model, which is loaded on first use."""

    version = 2
    same_summary_versions = (1,)  # Empty this if idea keys or clustering change.
    space_name = minilm.NAME
    method = (
        "The originality of alternative uses was predicted by Bisociate's own model, which does "
        "not use that space and was trained on the human ratings pooled by Organisciak et al. "
        "(2023)."
    )
    reference = (
        "Organisciak, P., Acar, S., Dumas, D., & Berthiaume, K. (2023). Beyond semantic distance: "
        "Automated scoring of divergent thinking greatly improves with large language models. "
        "Thinking Skills and Creativity, 49, 101356."
    )

    @property
    def model(self) -> EnglishModel:
        from scoring.originality.english.model import load_default_model

        return load_default_model()

    def rate_ideas(self, ideas: Sequence[Idea]) -> list[float | str]:
        return self.model.rate_ideas(ideas)

    def is_known_object(self, object_name: str) -> bool:
        return self.model.is_known_object(object_name)

    def extract_content_words(self, idea: Idea) -> list[str]:
        return normalisation.extract_content_words(idea.text, idea.object)

    def build_idea_key(self, idea: Idea) -> str:
        """Return the sorted base forms, with compounds joined: "door stops" gives "doorstop"."""
        words: list[str] = []
        for word in self.extract_content_words(idea):
            if words and min(len(word), len(words[-1])) > 2 and _is_compound(words[-1] + word):
                word = words.pop() + word
            words.append(word)
        bases = set(map(_get_base_form, words))
        return " ".join(sorted(bases - _LIGHT_VERBS or bases))

    def embed_keys(self, keys: Sequence[str]) -> Array:
        return load_space(minilm.NAME).embed(keys)


def _is_compound(word: str) -> bool:
    # Joining supplement words, such as "hair clip", would change keys and need a new `version`.
    return in_dictionary(word) and word not in ENGLISH.supplement


def _get_base_form(word: str) -> str:
    return min(lemmas(word), key=lambda form: (form == word, len(form), form))


TASK = EnglishUses()
