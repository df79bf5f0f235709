"""Parsing of a model's reply. A reply that does not state exactly one answer gives None."""

import re

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_MARKDOWN = re.compile(r"[*_`#\"“”]")
_LABEL = r"(?i:(?:the |my )?(?:correct |final )?(?:answer|rating|score|choice)(?: is:?|:) *)?"
_NUMBER = r"(\d+(?:\.\d+)?)"
# Alone on its line, or before a comment: "8", "Rating: 8." or "8 - strong". Not "1. A list item".
_BARE_RATING = re.compile(rf"^{_LABEL}{_NUMBER}(?:\.?$| [=–—-] [^\W\d])", re.MULTILINE)
# "8/10" anywhere, unless it ends a range such as "7-8/10".
_OUT_OF_TEN = re.compile(rf"(?<![\d.,–-])(?<!\d or )(?<!\d to ){_NUMBER} ?(?:/|out of) ?10\b")
# "B", "Answer: B" or "B) word". Not the article in "A good choice".
_LETTER = re.compile(rf"^{_LABEL}(?i:option )?\(?([AB])(?:[.):](?: \S+)?)?$", re.MULTILINE)


def extract_text(reply: str) -> str | None:
    """Return `reply` without <think> blocks or Markdown, or None if it has no letter or digit."""
    lines = _MARKDOWN.sub("", _THINKING.sub("", reply)).splitlines()
    text = "\n".join(" ".join(line.split()) for line in lines).strip()
    return text if any(character.isalnum() for character in text) else None


def parse_rating(reply: str) -> float | None:
    """Return the rating from 1 to 10, or None unless `reply` states exactly one."""
    text = extract_text(reply) or ""
    ratings = {float(match) for match in _BARE_RATING.findall(text) + _OUT_OF_TEN.findall(text)}
    return ratings.pop() if len(ratings) == 1 and 1 <= min(ratings) <= 10 else None


def parse_choice(reply: str) -> str | None:
    """Return "A" or "B", or None unless `reply` states exactly one."""
    text = extract_text(reply) or ""
    choices = {text.upper()} if text in ("a", "b") else set(_LETTER.findall(text))
    return choices.pop() if len(choices) == 1 else None
