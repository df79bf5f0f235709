"""Path and Wu-Palmer similarity between nouns, from a WordNet 3 `dict` directory."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from scoring.errors import ScoringError
from scoring.words import lemmas

INSTALL_HINT = (
    "On Debian or Ubuntu, `apt install wordnet-base` puts one in /usr/share/wordnet. Elsewhere, "
    "unpack the database files from https://wordnet.princeton.edu/download and give their path."
)


class WordNet:
    """A reader for the noun hierarchy. NLTK's reader needs files that Debian's package lacks."""

    def __init__(self, directory: Path) -> None:
        try:
            index, data = (_read_records(directory / name) for name in ("index.noun", "data.noun"))
            self._senses = {fields[0]: fields[-int(fields[2]) :] for fields in index}
            self._parents = {
                fields[0]: [fields[i + 1] for i, field in enumerate(fields) if field in ("@", "@i")]
                for fields in data
            }
        except (OSError, ValueError, IndexError) as error:
            raise ScoringError(
                f"{directory} has no valid WordNet index.noun and data.noun. {INSTALL_HINT}"
            ) from error

    def get_senses(self, noun: str) -> list[str]:
        """Return the synset offsets of `noun` and of its lemmas."""
        forms = sorted({noun.replace(" ", "_"), *lemmas(noun)})
        return [sense for form in forms for sense in self._senses.get(form, ())]

    def measure_similarity(self, noun: str, words: Iterable[str]) -> tuple[float, float]:
        """Return the maximum path and Wu-Palmer similarity between `noun` and any of `words`.

        Path is 1 / (1 + steps between two senses). Wu-Palmer is 2d / (2d + steps), where d is the
        depth of their common ancestor. Both are 0 if none of `words` is a noun.
        """
        targets = [self._find_ancestors(sense) for sense in self.get_senses(noun)]
        path = wu_palmer = 0.0
        for sense in {sense for word in words for sense in self.get_senses(word)}:
            ancestors = self._find_ancestors(sense)
            for target in targets:
                for shared in ancestors.keys() & target.keys():
                    steps = ancestors[shared] + target[shared]
                    depth = 1 + max(self._find_ancestors(shared).values())
                    path = max(path, 1 / (1 + steps))
                    wu_palmer = max(wu_palmer, 2 * depth / (2 * depth + steps))
        return path, wu_palmer

    def _find_ancestors(self, sense: str) -> dict[str, int]:
        """Return `sense` and its hypernyms, each with its minimum distance from `sense`."""
        steps, queue = {sense: 0}, deque([sense])
        while queue:
            child = queue.popleft()
            for parent in self._parents.get(child, ()):
                if parent not in steps:
                    steps[parent] = steps[child] + 1
                    queue.append(parent)
        return steps


def _read_records(path: Path) -> list[list[str]]:
    """Return the fields of each line, without the glosses or the indented licence header."""
    lines = path.read_text("utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if line and not line.startswith(" ")]
