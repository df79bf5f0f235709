"""Generation of bridge items."""

import pytest

from benchmarks import baseline
from instrument.items.models import Item, ItemSet
from instrument.items.services.generation import TOLERANCE, generate_bridges
from scoring.errors import ScoringError
from scoring.spaces import DEFAULT_SPACE
from tests.support.admin import submit_form

pytestmark = pytest.mark.django_db


@pytest.fixture
def generate_items(space):
    def generate(slug, **overrides):
        item_set = ItemSet.objects.filter(slug=slug).first() or ItemSet(slug=slug, task="bridge")
        defaults = {"m": 3, "n": 2, "count": 5, "divergence": 0.7, "seed": 1}
        return generate_bridges(item_set, space=space, **defaults | overrides)

    return generate


@pytest.mark.parametrize(("m", "divergence"), [(2, 0.45), (2, 0.85), (5, 0.55), (50, 0.72)])
def test_generate_bridges_matches_requested_size_and_divergence(
    generate_items, space, m, divergence
):
    items = generate_items("set", m=m, divergence=divergence)
    assert len({item.key for item in items}) == 5
    for item in items:
        item.clean()
        assert (len(item.prompts), item.n) == (m, 2)
        assert abs(baseline.divergence(space.embed(item.prompts)) - divergence) < TOLERANCE + 1e-5


def test_generate_bridges_is_seeded_and_skips_existing_items(generate_items):
    first, second, additional = (
        {item.key for item in generate_items(slug)} for slug in ("a", "b", "a")
    )
    assert first == second
    assert not first & additional


@pytest.mark.parametrize("overrides", [{"divergence": 0.01}, {"m": 1}])
def test_generate_bridges_adds_nothing_for_impossible_request(generate_items, overrides):
    with pytest.raises(ScoringError):
        generate_items("set", **overrides)
    assert not Item.objects.exists()


def test_generate_bridges_continues_after_reused_seed(generate_items):
    keys = [item.key for _ in range(3) for item in generate_items("set", count=60)]
    assert len(set(keys)) == 180


def test_generate_page_accepts_name_without_latin_letters(admin_client):
    def post_name(name):
        changes = {"name": name, "count": 1, "space": DEFAULT_SPACE}
        return submit_form(admin_client, "/admin/items/generate/", changes)

    assert [post_name(name).status_code for name in ("橋の課題", "連想")] == [302, 302]
    assert "already a set of this name" in post_name("連想").text
    assert {item.item_set.name for item in Item.objects.all()} == {"橋の課題", "連想"}
