"""Generate the English lexicon's word lists from SCOWL, WordNet, lemminflect and wordfreq.

    apt-get install wamerican-large wbritish-large wordnet-base wordnet-sense-index
    pip install '.[word-lists]'
    python -m tools.make_word_lists

A changed list can change scores, so increment the `version` of each task that uses it.
"""

import gzip
import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

import lemminflect
import wordfreq

from scoring import load_space
from scoring.lexicons.english import ENGLISH
from scoring.words import clean, in_dictionary
from tools.word_derivations import generate_derivations, generate_homographs
from tools.wordnet_files import FILE_SUFFIXES, SHARE_DIRECTORY, WORDNET_DIRECTORY, read_synsets

SCOWL_PATHS = [SHARE_DIRECTORY / f"dict/{name}-english-large" for name in ("american", "british")]
VOCABULARY_SIZE = 29_426

PLURAL_ENDINGS = [("s", ""), ("ies", "y"), ("men", "man")]
PLURAL_ENDINGS += [(f"{end}es", end) for end in ("s", "x", "z", "ch", "sh", "o")]
VERB_ENDINGS = [("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")]
ADJECTIVE_ENDINGS = [("ier", "y"), ("iest", "y")]
ADJECTIVE_ENDINGS += [("er", "e"), ("er", ""), ("est", "e"), ("est", "")]


def read_wordnet(part: str) -> set[str]:
    """Return the entries for the part of speech `part`, with case preserved to identify names."""
    synsets = (synset for key, synset in read_synsets().items() if FILE_SUFFIXES[key[0]] == part)
    return {entry for synset in synsets for entry in synset.words}


def read_scowl() -> set[str]:
    return {word for path in SCOWL_PATHS for word in path.read_text("utf-8").split()}


def read_irregular_forms() -> dict[str, set[str]]:
    """Return the base forms of each entry in WordNet's exception lists."""
    forms = defaultdict(set)
    for path in WORDNET_DIRECTORY.glob("*.exc"):
        for line in path.read_text().splitlines():
            form, *bases = (entry.replace("_", " ") for entry in line.split())
            forms[form].update(bases)
    return forms


def strip_accents(word: str) -> str:
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()


def build_dictionary(wordnet: dict[str, set[str]]) -> set[str]:
    """Return lower-case words and compounds, without names, possessives or single letters."""
    words = {
        word for word in read_scowl() if word.islower() and len(word) > 1 and word[-2:] != "'s"
    }
    compound = re.compile(r"[a-z][a-z']*([ -][a-z][a-z']*)+(?<!')")
    entries = set().union(*wordnet.values())
    # The capital of "T-shirt" or "U-turn" does not mark a name.
    entries |= {entry.lower() for entry in entries if re.fullmatch("[A-Z]-[a-z]+", entry)}
    compounds = set(filter(compound.fullmatch, entries))
    return words | {strip_accents(word) for word in words} | compounds


def find_bases(word: str, endings: list[tuple[str, str]], bases: set[str]) -> list[str]:
    """Return the `bases` that result from replacing a suffix of `word` by one of `endings`."""
    candidates = [word.removesuffix(end) + base for end, base in endings if word.endswith(end)]
    return [candidate for candidate in candidates if candidate in bases]


def generate_inflections(dictionary: set[str], wordnet: dict[str, set[str]]) -> Iterator[str]:
    """Yield each inflected form and its lemmas, tab-separated: from lemminflect, else WordNet."""
    irregular = read_irregular_forms()
    headwords = set().union(*wordnet.values())
    nouns = {noun for noun in wordnet["noun"] if len(noun) > 3}  # Keeps "his" from matching "hi".
    # WordNet lacks recent verbs such as "text"; a noun with -ed and -ing forms in SCOWL is one.
    verbs = wordnet["verb"] | {w for w in nouns if {f"{w}ed", f"{w}ing"} <= dictionary}
    for word in sorted(dictionary):
        lemmas = {lemma for group in lemminflect.getAllLemmas(word).values() for lemma in group}
        if not lemmas:
            lemmas.update(irregular.get(word, ()))
        if not lemmas and word not in headwords and not word.endswith("ss"):
            lemmas.update(find_bases(word, PLURAL_ENDINGS, dictionary))
            lemmas.update(find_bases(word, VERB_ENDINGS, verbs)[:1])
            lemmas.update(find_bases(word, ADJECTIVE_ENDINGS, wordnet["adj"])[:1])
        # A plural such as "savings" can also be a headword.
        if lemmas <= {word} and word.endswith("s") and not word.endswith(("ss", "us", "ics")):
            lemmas.update(find_bases(word, PLURAL_ENDINGS, nouns))
        if others := (lemmas | {strip_accents(word)}) - {word}:
            yield "\t".join([word, *sorted(others)])


def build_vocabulary(dictionary: set[str]) -> list[str]:
    """Return the most frequent inoffensive a-z words of `dictionary`."""
    offensive = ENGLISH.offensive_pattern
    words = (word for word in wordfreq.iter_wordlist("en", "large") if word in dictionary)
    words = filter(re.compile("[a-z]+").fullmatch, words)
    return [word for word in words if not offensive.fullmatch(word)][:VOCABULARY_SIZE]


def build_names() -> list[str]:
    """Return SCOWL's capitalised words and WordNet's named instances that are not words."""
    names = {word for word in read_scowl() if word[0].isupper()}
    for synset in read_synsets().values():
        if any(symbol == "@i" for symbol, *_ in synset.pointers):
            names.update(synset.words)
    names = {clean(name) for name in names if not name.isupper() and name.count(" ") < 2}
    return sorted(name for name in names if "'" not in name and not in_dictionary(name))


def write_lines(filename: str, lines: Iterable[str]) -> bytes:
    """Write `lines` to the lexicon's file `filename`, and return the uncompressed bytes."""
    data = "".join(f"{line}\n" for line in lines).encode()
    is_compressed = filename.endswith(".gz")
    (ENGLISH.directory / filename).write_bytes(
        gzip.compress(data, mtime=0) if is_compressed else data
    )
    return data


def main() -> None:
    # `ENGLISH` caches each file on first use, so write a file before the steps that read it.
    wordnet = {part: read_wordnet(part) for part in FILE_SUFFIXES.values()}
    dictionary = build_dictionary(wordnet)
    write_lines("dictionary.txt.gz", sorted(dictionary))
    write_lines("inflections.txt.gz", generate_inflections(dictionary, wordnet))
    digest = hashlib.sha256(write_lines("vocabulary.txt", build_vocabulary(dictionary))).hexdigest()
    write_lines("vocabulary.sha256", [f"{digest}  vocabulary.txt"])
    write_lines("names.txt.gz", build_names())
    space = load_space("associative")
    vectors = dict(zip(space.vocabulary, space.vectors, strict=True))
    write_lines("homographs.txt", map("\t".join, generate_homographs(ENGLISH, vectors)))
    write_lines("derivations.txt.gz", map("\t".join, generate_derivations(ENGLISH, vectors)))


if __name__ == "__main__":
    main()
