"""The bridge task's rules for items, answers and words."""

from collections.abc import Iterator, Sequence

from scoring.errors import InvalidResponse, Refusal, quote_word
from scoring.spaces import Space
from scoring.tasks.base import Answer
from scoring.tasks.prompts import (
    TOO_LONG,
    check_distinct,
    check_prompts,
    clean_words,
    explain_unlisted_word,
)
from scoring.words import MAX_WORD_LENGTH, clean, get_bases, get_usual_lemmas, in_dictionary

MAX_WORDS = 50

type CleanAnswer = tuple[list[str], list[str]]  # Targets, and associations including blanks.


def check_item(item: Answer, space: Space | None) -> None:
    """Raise `InvalidResponse` if `item` has an invalid size or invalid targets."""
    _check_size(len(item.prompts), "targets")
    check_distinct(check_prompts(item.prompts, "target", space), "target")
    if item.n is not None:
        _check_size(item.n, "associations")


def find_refusals(answer: Answer, space: Space) -> list[Refusal]:
    """Return the refusals of `answer`, including those of required blank words, by index."""
    words, limit = [clean(word) for word in answer.words], answer.n or MAX_WORDS
    required_count = 1 if answer.n is None and not any(words) else answer.n or 0
    refusals = [*_check_words(clean_words(answer.prompts), words[:limit], space, False)]
    for index, word in enumerate(words + [""] * (required_count - len(words))):
        if not word and index < required_count:
            refusals.append(Refusal(index, "", "empty", "Type a word here."))
        elif word and index >= limit:
            reason = f"Give no more than {_format_word_count(limit)}."
            refusals.append(Refusal(index, word, "too_many", reason))
    return sorted(refusals, key=lambda refusal: refusal.index)


def validate_answer(answer: Answer, space: Space, any_text: bool) -> CleanAnswer:
    """Return the cleaned targets and words of `answer`, or raise `InvalidResponse`."""
    raw_targets = [target for target in answer.prompts if target.strip()]
    _check_size(len(raw_targets), "targets")
    targets = check_prompts(raw_targets, "target", space)
    check_distinct(targets, "target")  # One word would seem to connect a target with itself.
    words = [clean(word) for word in answer.words]
    word_count = len(words) - words.count("")
    if word_count <= MAX_WORDS:
        # Treating "???" as a blank would score a shorter answer than the one submitted.
        refusals = [
            Refusal(index, "", "empty", f"{quote_word(raw_word.strip())} is not a word.")
            for index, raw_word in enumerate(answer.words[:MAX_WORDS])
            if raw_word.strip() and not words[index]
        ]
        refusals += _check_words(targets, words, space, any_text)
        if refusals:
            raise InvalidResponse(" ".join(refusal.reason for refusal in refusals), refusals)
    if answer.n is not None and word_count != answer.n:
        raise InvalidResponse(f"This has {_format_word_count(word_count)}, but needs {answer.n}.")
    _check_size(word_count, "associations")
    return targets, words


def _check_words(
    targets: Sequence[str], words: Sequence[str], space: Space, any_text: bool
) -> Iterator[Refusal]:
    """Yield a refusal for each non-blank, cleaned word that breaks a word rule."""
    target_lemmas = {lemma: target for target in targets for lemma in get_usual_lemmas(target)}
    used_lemmas = {lemma: ("target", target) for lemma, target in target_lemmas.items()}
    for index, word in enumerate(words):
        if not word:
            continue
        if len(word) > MAX_WORD_LENGTH:
            code, reason = "too_long", TOO_LONG
        elif shared_lemmas := used_lemmas.keys() & (word_lemmas := get_usual_lemmas(word)):
            code, other = used_lemmas[min(shared_lemmas)]
            role = "one of the targets" if code == "target" else "already in this answer"
            relation = "" if word == other else f"is a form of {quote_word(other)}, which "
            reason = f"{relation}is {role}."
        elif not ((is_listed := in_dictionary(word)) or any_text):
            code, reason = explain_unlisted_word(word)
        elif is_listed and (shared_bases := target_lemmas.keys() & get_bases(word)):
            target = quote_word(target_lemmas[min(shared_bases)])
            code, reason = "target", f"shares its root with {target}, which is one of the targets."
        elif not space.has(word):
            code, reason = "no_vector", "is not a word that the scoring model knows."
        else:
            used_lemmas.update(dict.fromkeys(word_lemmas, ("repeat", word)))
            continue
        yield Refusal(index, word, code, f"{quote_word(word)} {reason}")


def _check_size(count: int, label: str) -> None:
    if not 1 <= count <= MAX_WORDS:
        raise InvalidResponse(f"A bridge needs from 1 to {MAX_WORDS} {label}, not {count:,}.")


def _format_word_count(count: int) -> str:
    return "1 word" if count == 1 else f"{count:,} words"
