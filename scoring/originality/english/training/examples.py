"""Training examples: rated ideas, reassigned and padded variants, and synthetic nonsense."""

import random
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scoring.originality.english.network import format_input
from scoring.originality.normalisation import LINK_WORDS, extract_content_text
from scoring.tables import read_table
from scoring.words import get_reference_vocabulary

# Objects without ratings. The student network learns them from the teacher's predictions.
UNRATED_OBJECTS = """
    balloon barrel basket bed belt bicycle blanket bowl broom bucket button can candle cane chair
    coin comb cork cup curtain door drum frisbee glove guitar hammer hanger helmet hose jar key
    ladder lamp magnet mirror mug nail needle newspaper pan pen pillow pipe plate purse rock ruler
    scarf scissors shirt sponge stick straw string suitcase tape towel umbrella vase wheel wire
""".split()  # noqa: SIM905

# Filler phrases that cannot be stripped, because their words are content words elsewhere.
FILLER_PHRASES = """
    in many cases, under the right circumstances, given enough time, with a little effort,
    for the most part, from time to time, as far as I can tell, in my experience, at some point,
    whenever the need arises, if the occasion calls for it, in the long run, for a change,
    first of all, last but not least, believe it or not, off the top of my head, to sum up,
    that would be my suggestion, this is my best response, which seems like a fine plan,
    as everybody knows, for many reasons, in this day and age, in the real world, on any given day,
    without much trouble, in a number of contexts, across a wide range of scenarios, as an option,
    according to personal preference, to a large extent, in one form or another, all in all,
    this came to mind first, I hope that makes sense, as I said before, long story short,
    among many possibilities, where appropriate, in a novel and innovative fashion, by all means,
    for people who need that, which works pretty well, when the time is right, in most places,
    with the right approach, as a practical solution, that is the main point, in a normal routine,
    based on the conditions, regardless of the details, an important function, a common practice,
    a brand new concept, a smart and handy trick, today or tomorrow, for better or worse,
    having given it some thought, nobody has thought of this, the end, one more to add to the list,
    truth be told, now and then, in a pinch, no matter what, plain and simple, as the case may be
""".split(",")  # noqa: SIM905


@dataclass(frozen=True)
class Example:
    object: str
    text: str  # The content text.
    rating: float


def read_examples(path: Path, excluded_objects: Sequence[str]) -> list[Example]:
    """Return the rated ideas in `path` that have content, except for `excluded_objects`."""
    table = read_table(path)
    rows = zip(*map(table.get_column, ("object", "response", "rating")), strict=True)
    examples = (
        Example(name, extract_content_text(text, name), float(value)) for name, text, value in rows
    )
    return [item for item in examples if item.text and item.object not in excluded_objects]


def reassign_ideas(examples: Sequence[Example], count: int, rng: random.Random) -> list[str]:
    """Return `count` inputs that pair an idea with a random object, sampling objects evenly."""
    by_object = defaultdict(list)
    for example in examples:
        by_object[example.object].append(example.text)
    names = sorted(by_object)
    texts = []
    for _ in range(count):
        idea = rng.choice(by_object[rng.choice(names)])
        name = rng.choice(rng.choice([names, UNRATED_OBJECTS]))
        texts.append(format_input(name, extract_content_text(idea, name) or idea))
    return texts


def pad_example(example: Example, rng: random.Random) -> str:
    """Return the network input for `example` with one to three filler phrases added."""
    parts = [example.text, *rng.sample(FILLER_PHRASES, rng.choice([1, 1, 2, 2, 3]))]
    if rng.random() < 0.4:
        rng.shuffle(parts)
    return format_input(example.object, extract_content_text(" ".join(parts), example.object))


def generate_nonsense(examples: Sequence[Example], count: int, rng: random.Random) -> list[str]:
    """Return `count` inputs of random words, with or without link words, or random keystrokes."""
    all_words = [word for example in examples for word in example.text.split()]
    vocabulary = get_reference_vocabulary()
    pools = [vocabulary, vocabulary[:8000], vocabulary[:2500], sorted(set(all_words) - LINK_WORDS)]
    links = [word for word in all_words if word in LINK_WORDS]
    texts: list[str] = []
    while len(texts) < count:
        if rng.random() < 0.2:
            words = [_generate_keystrokes(rng) for _ in range(rng.randint(1, 4))]
        else:
            words = rng.choices(rng.choice(pools), k=rng.choice([3, 4, 4, 5, 5, 6, 7, 9, 12]))
            if len(words) > 3 and rng.random() < 0.4:
                words = [f"{rng.choice(links)} {w}" if rng.random() < 0.3 else w for w in words]
        name = rng.choice(UNRATED_OBJECTS) if rng.random() < 0.1 else rng.choice(examples).object
        if text := extract_content_text(" ".join(words), name):
            texts.append(format_input(name, text))
    return texts


def _generate_keystrokes(rng: random.Random) -> str:
    keys = rng.choice([string.ascii_lowercase, "asdfghjkl", "asdfjklweiouhn", "qwertyuiop"])
    return "".join(rng.choices(keys, k=rng.randint(4, 11)))
