import numpy as np

from scoring.spaces import associative


def test_table_is_at_most_ten_megabytes():
    assert associative.TABLE_PATH.stat().st_size <= 10**7


def test_rows_belong_to_their_words(space):
    """A changed vocabulary.txt would shift the rows of the table."""
    for word in ("apple", space.vocabulary[-1], "aardvark", "zucchini"):
        assert space.embed([word])[0] @ space.embed([f"the {word} and {word}"])[0] > 0.4, word


def test_spellings_and_inflections_share_stored_row(space):
    first, *others = space.embed(["ice cream", "ice-cream", "icecream", "ice creams"])
    assert all(np.array_equal(first, other) for other in others)


def test_text_without_row_is_near_its_words(space):
    phrase, near, far = space.embed(["a walk on the beach", "stroll", "invoice"])
    assert phrase @ near > phrase @ far + 0.3


def test_embed_is_independent_of_batch(space):
    texts = ["ocean", "bowsprit", "prop a door open with it", "x " * 400, "zyzzyva", "top hat"]
    single_vectors = np.concatenate([space.embed([text]) for text in texts])
    assert np.array_equal(space.embed(texts), single_vectors)
    assert not space.has("🙂🙂")
