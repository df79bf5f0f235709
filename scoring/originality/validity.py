"""Rules that reject an idea. Each `find_` function returns the reason, or "" if it is valid."""

import re

from scoring.originality.normalisation import extract_content_words, get_object_key, tokenize
from scoring.originality.spelling import is_readable

MAX_IDEA_LENGTH = 2000

BLANK = "No idea was given."
TOO_LONG = f"The text is longer than {MAX_IDEA_LENGTH:,} characters, so it is not one idea."
LIST = "This is a list of several ideas. Each idea needs a row or an entry of its own."
NO_USE = "This does not name a use."
OBJECT_ONLY = "This only names the object."
GIBBERISH = "This cannot be read as words in the model's language."
INCOHERENT_TEXT = "These words do not read as a use."

_NUMBER_MARKER = re.compile(r"(?:^|(?<=[\s,;]))\(?(\d{1,2})[.):](?!\d)")
_BULLET = re.compile(r"[;•·▪◦|\t]|(?:^|\s)\*\s")
_DASH = re.compile(r"(?:^|\s)[-–]\s")
_LETTER_MARKERS = re.compile(r"\s*\(?a[.)].+\s\(?b[.)]", re.IGNORECASE)
_SLASH_OR_PERIOD = re.compile(r"(?<=[^\W\d]{2})(?: ?/|\.\s)")  # Not in "w/", "1/2" or "e.g. ".
_CONTINUATION_WORDS = {"and", "or", "but", "well", "then", "like", "it", "them", "when", "if"}
_NON_ANSWER = re.compile(
    r"(?:(?:sorry|i|im|ive|am|have|got|really|honestly|just|um+|uh+|hmm+|well|ok|okay) )*"
    r"(?:(?:do ?n[o]?t|do not|can ?not|cant|could ?no?t) (?:really |even )?"
    r"(?:know|no|remember|care|understand|think(?: of)?|come up with|have|get it)"
    r"|idk|idc|dunno|no(?: more| other)? (?:ideas?|clue|uses?|answer|response|comment)|not sure"
    r"|unsure|(?:ran |run )?out of (?:ideas|time)|give up|(?:all )?done|finished|who knows"
    r"|nothing(?: comes to mind)?|none|no more|nope|no|n a|na|nan|null|not applicable|pass|skip"
    r"|thats (?:all|it)|(?:same as|see) above)"
    r"(?: (?:sorry|lol|what|how|to|do|with|for|of|a|an|the|any|anything|anymore|one|more|other"
    r"|else|ideas?|uses?|clue|it|this|that|write|say|put|really|at|all|right|now|i|have|got))*"
)
_NON_ANSWER_WORDS = frozenset(
    {"dont", "cant", "cannot", "idk", "dunno", "clue", "ideas", "nothing", "sorry", "anymore"}
)


def is_list(text: str) -> bool:
    """Return whether `text` has several lines, numbered or bulleted items, or separated words."""
    for parts in (text.splitlines(), _BULLET.split(text)):
        if sum(bool(tokenize(part)) for part in parts) > 1:
            return True
    numbers = [int(number) for number in _NUMBER_MARKER.findall(text)]
    if len(numbers) > 1 and numbers[1] == numbers[0] + 1:
        return True
    if _LETTER_MARKERS.match(text) or (len(_DASH.findall(text)) > 1 and _DASH.match(text)):
        return True
    if "(" in text:
        return False
    comma_parts = re.split(r",(?!\d)", text)
    # Two words around a slash are usually one idea, as in "tray/platter".
    return _are_bare_items(comma_parts, 2) or _are_bare_items(_SLASH_OR_PERIOD.split(text), 3)


def _are_bare_items(parts: list[str], min_count: int) -> bool:
    """Return whether `parts` are at least `min_count` items of one or two content words."""
    parts = [part for part in parts if tokenize(part)]
    if parts and not extract_content_words(parts[-1]):  # "etc", "I guess"
        parts.pop()
    if len(parts) < min_count:
        return False
    # The steps of one idea contain a pronoun or conjunction. So may the last item of a list, so
    # only the first two parts are checked.
    if _CONTINUATION_WORDS.intersection(tokenize(" ".join(parts[:2]))):
        return False
    max_words = 1 if len(parts) == 2 else 2
    return all(1 <= len(extract_content_words(part)) <= max_words for part in parts)


def find_format_problem(object_name: str, text: str) -> str:
    """Return the reason from the language-independent checks, or "" if all pass."""
    if not text.strip():
        return BLANK
    if len(text) > MAX_IDEA_LENGTH:
        return TOO_LONG
    if not any(character.isalpha() for character in text):
        return NO_USE
    if is_list(text):
        return LIST
    return OBJECT_ONLY if get_object_key(text) == get_object_key(object_name) else ""


def find_gibberish_problem(words: list[str], language: str) -> str:
    """Return `GIBBERISH` if most of `words` are neither words nor typos, else ""."""
    readable = [is_readable(word, language) for word in words if not word.isdigit()]
    return "" if readable and 2 * sum(readable) >= len(readable) else GIBBERISH


def find_english_problem(object_name: str, text: str) -> str:
    """Return the reason from all rules for English, or "". The model detects word salad."""
    problem = find_format_problem(object_name, text)
    if problem not in ("", LIST):
        return problem
    key = get_object_key(object_name)
    other_words = [word for word in tokenize(text) if get_object_key(word) != key]
    if not extract_content_words(text) or _NON_ANSWER.fullmatch(" ".join(other_words)):
        return NO_USE
    if problem:
        return problem
    words = extract_content_words(text, object_name)
    if not words:
        return OBJECT_ONLY
    # A non-answer that `_NON_ANSWER` misses: paraphrased, or surrounded by filler words.
    return NO_USE if _NON_ANSWER_WORDS.issuperset(words) else find_gibberish_problem(words, "en")
