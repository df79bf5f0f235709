import pytest

from scoring.originality import validity
from scoring.originality.spelling import correct_spelling

INVALID_TEXTS = {
    validity.BLANK: ["", " \n"],
    validity.TOO_LONG: ["wall " * 500],
    validity.NO_USE: [
        "I don't know",
        "i dont know any more uses, sorry",
        "I can’t think of anything else",
        "idk",
        "no idea",
        "N/A",
        "I'm finished",
        "???",
        "123",
        "use it for stuff",
    ],
    validity.OBJECT_ONLY: ["brick", "A Brick.", "bricks", "use it as a brick", "brick brick"],
    validity.GIBBERISH: [
        "asdfghjkl",
        "qwerty",
        "xkcdq zzvbn",
        "aaaaaaa",
        "sdkjfh skdjfh",
        "盖房子",
    ],
    validity.LIST: [
        "doorstop\npaperweight",
        "1. doorstop 2. paperweight",
        "1) doorstop 2) weapon",
        "doorstop; paperweight",
        "doorstop, paperweight",
        "doorstop, paperweight, etc.",
        "build a house, doorstop, weapon",
        "- doorstop - weapon",
        "a) doorstop b) weapon",
        "doorstop / weapon / paperweight",
        "doorstop/weapon/paperweight/bookend",
        "doorstop. weapon. paperweight.",
    ],
}


INVALID_CASES = [(text, reason) for reason, texts in INVALID_TEXTS.items() for text in texts]


@pytest.mark.parametrize(("text", "reason"), INVALID_CASES)
def test_find_english_problem_returns_reason(text, reason):
    assert validity.find_english_problem("brick", text) == reason


@pytest.mark.parametrize(
    "text",
    [
        "papreweight",
        "a dorstop",
        "plantstand",
        "heat it, wrap it, and warm your bed",
        "a 2.5 kg weight for 1,000 lifts",
        "3. doorstop",
        "a tray/platter",
        "weight w/ rope w/o knots",
        "Heat it. Wrap it. Warm your bed.",
        "doorstop\n",
        "hide it so burglars don't know where the key is",
        "pass the time by stacking",
    ],
)
def test_find_english_problem_accepts_typos_and_commas(text):
    assert validity.find_english_problem("brick", text) == ""


def test_correct_spelling_uses_given_language():
    assert correct_spelling("schildreij", "nl") == "schilderij"
    assert correct_spelling("bouwen", "nl") == "bouwen"
