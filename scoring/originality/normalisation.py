"""Normalise an English idea to its content, so that filler words cannot change its score."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Articles, pronouns and auxiliaries.
_FUNCTION_WORDS = _parse_words("""
    a an the this that these those some any each every such another other others own same either
    i me my we us our you your yours u ur it its itself they them their he him his she her
    im ive id youd youll youre youve thats theres lets
    am is are was were be been being do does did doing have has had having
    could would should might may must shall will able want wants wanted wish try
    use uses used using usage utilize utilise utilized utilised
""")
# Function words, hedges, intensifiers and praise are dropped at any position.
FILLER_WORDS = _FUNCTION_WORDS | _parse_words("""
    maybe perhaps somehow somewhat anyway anyways anyhow kinda sorta simply just only really very
    quite rather pretty truly surely highly mostly mainly easily nicely fairly super indeed almost
    overall also too even so then there here now again else however therefore thus hence moreover
    furthermore besides nevertheless nonetheless though although instead otherwise yet still
    sometimes often always ever whenever wherever somewhere anywhere sometime someday
    um umm uh uhh er erm hmm oh ok okay yeah yes yep lol haha blah bla etc cetera et
    think guess suppose believe reckon mean know say opinion sure please thanks
    thing things stuff something anything everything whatever whatnot lot lots
    way ways manner kind kinds sort sorts example instance purpose purposes idea
    answer question response suggestion option possibility situation situations circumstances
    scenario scenarios context concept aspect depending final
    various different certain particular general usual possible potential useful helpful
    creative original unique unusual innovative imaginative clever interesting surprising
    amazing awesome wonderful brilliant fantastic excellent incredible great nice good
""")
# Long words ending in -ly are filler adverbs ("basically", "honestly"), except for these.
_NOT_ADVERBS = ("fly", "belly", "jelly", "family", "assembly", "monopoly", "ply", "elderly")
# Retained between two content words, where they affect meaning, and dropped at either end.
LINK_WORDS = _parse_words("""
    and or but if as like because when while where which who what how than to of for with in on
    at by from into onto about one all more much most not no
""")
# Fixed filler phrases, whose words can be content words in other contexts.
_FILLER_PHRASES = re.compile(
    r"\b(?:(?:you|i|we|it|they|one|that|which|u) can|can (?:also )?(?:be|use)|as well"
    r"|and so (?:on|forth)|(?:as a matter of|in) fact|to be (?:honest|fair)|of course"
    r"|at the end of the day|all things considered|(?:more|pretty) (?:or less|much)"
    r"|in (?:general|theory|principle|a sense|other words)|(?:so to|generally) speak(?:ing)?"
    r"|if (?:(?:you|i) (?:really )?(?:want|wanted|wish|like|need|needed|ask me)|needed|necessary)"
    r"|when you think about it|needless to say|for what its worth)\b|^well(?= (?:i|you|it|um)\b)"
)


def tokenize(text: str) -> list[str]:
    """Return case-folded words without punctuation or apostrophes: "don't" becomes "dont"."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Filter by Unicode category: \w excludes the vowel signs of scripts such as Devanagari.
    return "".join(
        character if unicodedata.category(character)[0] in "LMN" else " "
        # U+FE00 to U+FE0F are the variation selectors of emoji.
        for character in re.sub("['’`\ufe00-\ufe0f]", "", folded)
    ).split()


def tokenize_object_name(name: str) -> list[str]:
    """Return the words of an object's `name`, without a leading article."""
    words = tokenize(name)
    return words[1:] if len(words) > 1 and words[0] in {"a", "an", "the"} else words


@lru_cache(maxsize=10_000)
def get_object_key(name: str) -> str:
    """Return a key that is equal for variants of `name`, such as "A paper clip", "Paperclips"."""
    return _singularise("".join(tokenize_object_name(name)))


@lru_cache(maxsize=10_000)
def _singularise(word: str) -> str:
    return re.sub(r"(?:(?<=x)|(?<=[sc]h))es$|(?<=.)s$", "", word.replace("knives", "knife"))


@lru_cache(maxsize=10_000)
def extract_content_text(text: str, object_name: str = "") -> str:
    """Return `text` without filler words, repeated words or `object_name`.

    "You could use the brick as a hat!" becomes "hat".
    """
    result: list[str] = []
    seen: set[str] = set()
    link = ""
    words = _FILLER_PHRASES.sub(" ", " ".join(tokenize(text))).split()
    for word in _remove_object(get_object_key(object_name), words):
        if word in LINK_WORDS:
            link = word
        elif not _is_filler(word) and word not in seen:
            result += [link, word] if link and result else [word]
            seen.add(word)
            link = ""
    return " ".join(result)


def _remove_object(key: str, words: list[str]) -> list[str]:
    """Return `words` without any word or adjacent pair that matches the object `key`."""
    result: list[str] = []
    for word in words:
        if result and _singularise(result[-1] + word) == key:
            result.pop()
        elif _singularise(word) != key:
            result.append(word)
    return result


def _is_filler(word: str) -> bool:
    is_adverb = len(word) > 6 and word.endswith("ly") and not word.endswith(_NOT_ADVERBS)
    return is_adverb or word in FILLER_WORDS


def measure_linked_gaps(text: str, object_name: str = "") -> float:
    """Return the fraction of gaps between content words that contain a function or link word."""
    words, content = tokenize(text), extract_content_words(text, object_name)
    indices = sorted(words.index(word) for word in content if word in words)
    gaps = [
        any(word in _FUNCTION_WORDS or word in LINK_WORDS for word in words[start + 1 : end])
        for start, end in pairwise(indices)
    ]
    return sum(gaps) / len(gaps) if gaps else 0.0


def extract_content_words(text: str, object_name: str = "") -> list[str]:
    """Return the distinct content words of `text`, excluding `object_name`."""
    return [
        word for word in extract_content_text(text, object_name).split() if word not in LINK_WORDS
    ]
