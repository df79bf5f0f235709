import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.originality import normalisation


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You could use the brick as a hat!", "hat"),
        ("It can be used to crush a can", "crush can"),
        ("basically a home for a butterfly", "home for butterfly"),
        ("hat hat HAT", "hat"),
    ],
)
def test_extract_content_text_drops_filler_and_object(text, expected):
    assert normalisation.extract_content_text(text, "brick") == expected


filler_words = st.sampled_from(sorted(normalisation.FILLER_WORDS | normalisation.LINK_WORDS))
padding = st.lists(filler_words, max_size=12).map(" ".join)


@settings(derandomize=True, deadline=None)
@given(padding, padding)
def test_extract_content_text_ignores_surrounding_filler(before, after):
    assert (
        normalisation.extract_content_text(f"{before} ramp for toy cars {after}")
        == "ramp for toy cars"
    )


@pytest.mark.parametrize(
    ("variant", "canonical"),
    [("A Paper Clip", "paperclip"), ("boxes", "box"), ("knives", "knife"), ("shoes", "shoe")],
)
def test_get_object_key_is_equal_for_name_variants(variant, canonical):
    assert normalisation.get_object_key(variant) == normalisation.get_object_key(canonical)
    assert normalisation.extract_content_text(f"sell {variant}", canonical) == "sell"


def test_tokenize_keeps_combining_marks():
    assert normalisation.tokenize("दीवार, बनाना") == ["दीवार", "बनाना"]


def test_measure_linked_gaps_counts_only_inner_function_words():
    assert normalisation.measure_linked_gaps("use it as a purple monkey dishwasher, I guess") == 0
    assert normalisation.measure_linked_gaps("hold the door open") == 0.5
    assert normalisation.measure_linked_gaps("purple um monkey really dishwasher") == 0
    assert normalisation.measure_linked_gaps("doorstop") == 0
