"""The admin pages of item sets, items and norms."""

import pytest

from instrument.items.bundled import load_bundled_items
from instrument.items.models import Item, ItemSet, Norm
from instrument.studies.services.lifecycle import open_study
from tests.support.admin import create_signed_in_client, submit_form
from tests.support.studies import build_task_block, create_test_study

ITEMS_URL = "/admin/items/item/"
EMPTY_NORM_FORMSET = {"norms-TOTAL_FORMS": 0, "norms-INITIAL_FORMS": 0}


@pytest.fixture
def items(db):
    item_set = ItemSet.objects.create(slug="lab", name="Lab", task="rat")
    created = [
        Item.objects.create(item_set=item_set, prompts=cues.split(), solutions=[solution], n=1)
        for cues, solution in [
            ("sun moon star", "light"),
            ("café tea pot", "house"),
            ("a b c", "d"),
        ]
    ]
    for item, seconds, solved in [(created[0], 2, 10), (created[0], 30, 90), (created[1], 30, 20)]:
        Norm.objects.create(item=item, seconds=seconds, percent_solved=solved)
    return created


@pytest.mark.parametrize(
    ("query", "index"),
    [
        ({"q": "Moon/sun"}, 0),
        ({"q": "café"}, 1),
        ({"q": "house"}, 1),
        ({"difficulty": "easy"}, 0),
        ({"difficulty": "hard"}, 1),
        ({"difficulty": "unknown"}, 2),
    ],
)
def test_item_list_is_searched_and_filtered(admin_client, items, query, index):
    assert list(admin_client.get(ITEMS_URL, query).context["cl"].result_list) == [items[index]]


def test_norm_and_item_set_pages_list_rows(admin_client, items):
    page = admin_client.get("/admin/items/norm/", {"q": "sun", "difficulty": "hard"})
    assert [norm.seconds for norm in page.context["cl"].result_list] == [2]
    assert ">3</a>" in admin_client.get("/admin/items/itemset/").text
    page = admin_client.get(f"/admin/items/itemset/{items[0].item_set_id}/change/")
    assert "export.xlsx" in page.text


def test_item_form_edits_prompts_as_plain_text(admin_client, items):
    url = f"{ITEMS_URL}{items[2].pk}/change/"
    assert 'value="a, b, c"' in admin_client.get(url).text
    form = EMPTY_NORM_FORMSET | {"item_set": items[2].item_set_id, "solutions": "Coat"}
    for prompts, message in [("rain, over", "3 cues"), ("star, sun, moon", "already has")]:
        assert message in admin_client.post(url, form | {"prompts": prompts}).text
    admin_client.post(url, form | {"prompts": "Rain, over / top"})
    items[2].refresh_from_db()
    assert (items[2].prompts, items[2].solutions) == (["rain", "over", "top"], ["coat"])


def try_delete_item_set(client, slug):
    """Request the deletion of set `slug` by both routes, and return whether it was deleted."""
    pk = ItemSet.objects.get(slug=slug).pk
    action_data = {"action": "delete_selected", "_selected_action": pk, "post": "yes"}
    client.post("/admin/items/itemset/", action_data)
    client.post(f"/admin/items/itemset/{pk}/delete/", {"post": "yes"})
    return not ItemSet.objects.filter(pk=pk).exists()


def test_bundled_item_set_cannot_be_deleted(admin_client):
    load_bundled_items()
    assert not try_delete_item_set(admin_client, "everyday-bridges")
    page = admin_client.get(f"/admin/items/itemset/{ItemSet.objects.first().pk}/delete/")
    assert "comes with Bisociate" in page.text


def test_item_set_cannot_be_deleted_while_draft_uses_it(admin_client):
    study = create_test_study(is_open=False)
    assert not try_delete_item_set(admin_client, "test-bridge")
    page = admin_client.get(f"/admin/items/itemset/{ItemSet.objects.get().pk}/delete/")
    assert "Choose another item set" in page.text
    open_study(study)
    assert try_delete_item_set(admin_client, "test-bridge")


def test_item_cannot_be_deleted_while_draft_selects_it(admin_client):
    study = create_test_study(build_task_block("rat"), is_open=False)
    chosen, unused, *_ = Item.objects.all()
    study.blocks.get().items.set([chosen])
    action_data = {
        "action": "delete_selected",
        "_selected_action": [chosen.pk, unused.pk],
        "post": "yes",
    }
    assert f"A draft study has chosen “{chosen}”" in admin_client.post(ITEMS_URL, action_data).text
    for item in (chosen, unused):
        admin_client.post(f"{ITEMS_URL}{item.pk}/delete/", {"post": "yes"})
    assert list(Item.objects.filter(pk__in=[chosen.pk, unused.pk])) == [chosen]
    open_study(study)
    admin_client.post(f"{ITEMS_URL}{chosen.pk}/delete/", {"post": "yes"})
    assert not Item.objects.filter(pk=chosen.pk).exists()


def test_selected_item_can_be_edited_but_not_moved(admin_client, items):
    block = create_test_study(build_task_block("rat"), is_open=False).blocks.get()
    chosen = block.item_set.items.first()
    block.items.set([chosen])
    url = f"{ITEMS_URL}{chosen.pk}/change/"
    form = EMPTY_NORM_FORMSET | {"prompts": "rain, over, top", "solutions": "coat"}
    assert "has chosen" in admin_client.post(url, form | {"item_set": items[0].item_set_id}).text
    admin_client.post(url, form | {"item_set": block.item_set_id})
    chosen.refresh_from_db()
    assert (chosen.item_set, chosen.solutions) == (block.item_set, ["coat"])


@pytest.mark.parametrize("role", ["owner", "outsider"])
def test_items_of_draft_are_removed_only_by_its_team(researcher, items, role):
    users = {name: researcher(name) for name in ("owner", "outsider")}
    study = create_test_study(
        build_task_block("rat"), is_open=False, owner=users["owner"], title="Hidden title"
    )
    item_set, client = study.blocks.get().item_set, create_signed_in_client(users[role])
    first, second = item_set.items.all()

    def edit_item(item, **changes):
        return submit_form(client, f"{ITEMS_URL}{item.pk}/change/", changes)

    assert edit_item(first, solutions="cheese, roll").status_code == 302
    pages = [
        edit_item(first, prompts="rain, over, top"),
        edit_item(first, item_set=items[0].item_set_id),
        client.post(f"{ITEMS_URL}{second.pk}/delete/", {"post": "yes"}),
        client.post(
            ITEMS_URL, {"action": "delete_selected", "_selected_action": second.pk, "post": "yes"}
        ),
    ]
    is_outsider = role == "outsider"
    assert ["draft study draws on" in page.text for page in pages] == [is_outsider] * 4
    assert not any("Hidden title" in page.text for page in pages)
    assert item_set.items.count() == (2 if is_outsider else 0)
