"""Agreement between the item editor and the importer."""

import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from instrument.items.forms import ItemForm, WordsField
from instrument.items.models import Item, ItemSet
from instrument.items.services.imports import plan_import
from instrument.items.sheets import read_items
from scoring.errors import ScoringError
from scoring.tables import iter_csv_lines
from scoring.tasks import get_task
from scoring.words import clean
from tests.support.admin import submit_form

pytestmark = pytest.mark.django_db

WORDS = st.sampled_from(["Sun", "moon", "star", "tea pot", "café", "?", "", "x" * 200])
SEPARATORS = st.sampled_from([",", ", ", "/", ";", "|", " "])
CELLS = st.builds(str.join, SEPARATORS, st.lists(WORDS, max_size=4))


def get_item_set(task):
    return ItemSet.objects.get_or_create(slug=task, name=task, task=task)[0]


def import_row(item_set, row):
    """Return the item that importing `row` would add, or None if the importer refuses it."""
    source = io.BytesIO("".join(iter_csv_lines(list(row), [row.values()], bom=False)).encode())
    try:
        entries = read_items(source, get_task(item_set.task)).entries
    except ScoringError:
        return None
    plan = plan_import(item_set, entries)
    return plan.changes[0].item if entries and not plan.errors else None


def get_fields(item):
    return item and (item.prompts, item.solutions, item.n)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["rat", "bridge", "aut"]), CELLS, CELLS, st.sampled_from([None, 0, 2, 99]))
@example("aut", "bucket/pail", "", None)
@example("rat", "sun|moon|star", "tea pot/café", None)
@example("bridge", "sun, ?", "", 2)
def test_item_form_agrees_with_importer(task, prompts, solutions, n):
    item_set = get_item_set(task)
    row = {"prompts": prompts} | {"rat": {"solutions": solutions}, "bridge": {"n": n}}.get(task, {})
    form = ItemForm(row | {"item_set": item_set.pk})
    edited = form.instance if form.is_valid() else None
    assert get_fields(edited) == get_fields(import_row(item_set, row))


@pytest.mark.parametrize(
    ("mean_time", "sd_time", "is_valid"), [(15, 15, True), (15.5, 1, False), (1, 4500, False)]
)
def test_norm_editors_agree_with_importer(admin_client, mean_time, sd_time, is_valid):
    item_set = get_item_set("aut")
    norm = {"seconds": 15, "percent_solved": 50, "mean_time": mean_time, "sd_time": sd_time}
    row = {"object": "brick", "solved_15s": 50, "time_15s": mean_time, "sd_15s": sd_time}
    assert bool(import_row(item_set, row)) == is_valid
    inline = {f"norms-0-{name}": value for name, value in norm.items()} | {"norms-TOTAL_FORMS": 1}
    item_fields = {"item_set": item_set.pk, "prompts": "brick"}
    submit_form(admin_client, "/admin/items/item/add/", item_fields | inline)
    other = Item.objects.create(item_set=item_set, prompts=["rope"])
    submit_form(admin_client, "/admin/items/norm/add/", norm | {"item": other.pk})
    assert Item.objects.filter(norms__seconds=15).count() == 2 * is_valid


@settings(derandomize=True)
@given(st.lists(st.text('ab ,/|"', max_size=6).map(clean).filter(bool), max_size=3))
def test_words_field_round_trips_words_with_separators(words):
    field = WordsField(required=False)
    assert field.clean(field.prepare_value(words)) == words


@pytest.mark.parametrize("changes", [{"solutions": "wall"}, {"n": 3}])
def test_item_form_refuses_fields_that_export_would_drop(changes):
    form = ItemForm({"item_set": get_item_set("aut").pk, "prompts": "brick"} | changes)
    assert list(form.errors) == list(changes)
