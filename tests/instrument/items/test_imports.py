"""Import and export of item sets."""

import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from instrument.items.bundled import load_bundled_items, serialize_item
from instrument.items.models import Item, ItemSet, Norm
from instrument.items.norm_columns import parse_norm_header
from instrument.items.sheets import get_item_inputs
from scoring.tasks import get_task

IMPORT_URL = "/admin/items/itemset/import/"
HEADER = "cues,solution,solved_15s,time_15s\n"
TWO_ITEM_CSV = HEADER + "sun/moon/star,light,80,4.5\nrain/over/top,coat,40,9\n"


def preview_import(client, data, **target):
    file = SimpleUploadedFile("items", data.encode() if isinstance(data, str) else data)
    return client.post(IMPORT_URL, {"file": file, **(target or {"name": "Lab", "task": "rat"})})


def confirm_import(client, page):
    return client.post(IMPORT_URL, {"previewed": page.context["previewed"]}, follow=True)


def serialize_item_set(name):
    return [serialize_item(item) for item in Item.objects.filter(item_set__name=name)]


@pytest.fixture
def item_set_id(admin_client):
    confirm_import(admin_client, preview_import(admin_client, TWO_ITEM_CSV))
    return ItemSet.objects.get().pk


def test_import_previews_and_then_stores_workbook(admin_client):
    workbook = openpyxl.Workbook()
    for row in [
        [
            "Items",
            "Solutions",
            "9 sec\nn = 20\n% of \nParticipants\nSolving Item",
            "9 sec SD",
            "Hm",
        ],
        ["Sun/moon/star", "light/shine", 55, "X", "easy"],
        ["teeth/alarm/start", False, 5, 1.5],
        [None, None, 60],
    ]:
        workbook.active.append(row)
    workbook.create_sheet("Practice").append(["Items", "Solutions"])
    workbook.save(file := io.BytesIO())

    page = preview_import(admin_client, file.getvalue())
    for text in ("2 items to add", "<li>Hm</li>", "and not: Practice", "sums, left out: 4"):
        assert text in page.text
    assert not ItemSet.objects.exists()
    confirm_import(admin_client, page)
    first, second = serialize_item_set("Lab")
    assert (first["prompts"], first["solutions"]) == (["sun", "moon", "star"], ["light", "shine"])
    assert second["solutions"] == ["false"]
    assert second["norms"] == [
        {"seconds": 9, "sample_size": 20, "percent_solved": 5, "mean_time": None, "sd_time": 1.5}
    ]


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_import_round_trips_every_bundled_set(admin_client, extension):
    load_bundled_items()
    item_sets = [
        item_set for item_set in ItemSet.objects.all() if get_item_inputs(get_task(item_set.task))
    ]
    assert item_sets
    for item_set in item_sets:
        data = admin_client.get(f"/admin/items/itemset/{item_set.pk}/export.{extension}").content
        assert not preview_import(admin_client, data, item_set=item_set.pk).context["plan"].changes
        name = f"Copy {item_set.pk}"
        confirm_import(
            admin_client, preview_import(admin_client, data, name=name, task=item_set.task)
        )
        assert serialize_item_set(name) == serialize_item_set(item_set.name)


def test_import_updates_only_columns_in_file(admin_client, item_set_id):
    page = preview_import(
        admin_client, "cues;solution;solved_15s\nsun/moon/star;light;62,5", item_set=item_set_id
    )
    assert "percent solved 80 → 62.5" in page.text
    confirm_import(admin_client, page)
    assert list(Norm.objects.values_list("percent_solved", "mean_time")) == [(62.5, 4.5), (40, 9)]


def test_import_without_solutions_uses_existing_or_bundled_ones(admin_client, item_set_id):
    text = "cues,solved_15s\nsun/moon/star,70\ncottage/swiss/cake,96\n"
    confirm_import(admin_client, preview_import(admin_client, text, item_set=item_set_id))
    assert [item["solutions"] for item in serialize_item_set("Lab")] == [
        ["light"],
        ["coat"],
        ["cheese"],
    ]
    page = preview_import(admin_client, text + "cat/dog/hen,50", item_set=item_set_id)
    assert "give their solution" in page.context["errors"][0][1]


def test_import_removes_blank_norms_after_warning(admin_client, item_set_id):
    page = preview_import(admin_client, HEADER + "sun/moon/star,light,,", item_set=item_set_id)
    assert "the norms are removed" in page.text
    confirm_import(admin_client, page)
    assert Norm.objects.get().percent_solved == 40


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("sun/moon,light,1,1", "3 cues"),
        ("star/sun/moon,light,1,1", "already in row 2"),
        ("cat/dog/hen,house,many,1", "not a number"),
        ("cat/dog/hen,house,101,1", "less than or equal to 100"),
        ("cat/dog/hen,house,,1", "missing"),
        ("cat/dog/hen,house,50,4500", "longer than the limit"),
        ("cat/dog/hen,house,50,4,5", "more cells"),
    ],
)
def test_import_reports_invalid_row_and_cannot_be_confirmed(admin_client, row, message):
    page = preview_import(admin_client, TWO_ITEM_CSV + row)
    [(row_number, error)] = page.context["errors"]
    assert row_number == 4
    assert message in error
    assert 'name="previewed"' not in page.text


def test_import_rejects_proportions_as_percentages(admin_client):
    assert "Multiply proportions" in preview_import(admin_client, HEADER + "a/b/c,d,0.8,4").text


def test_import_ignores_stale_or_repeated_confirmation(admin_client, item_set_id):
    page = preview_import(
        admin_client, TWO_ITEM_CSV.replace("80", "70") + "cat/dog/hen,house", item_set=item_set_id
    )
    Norm.objects.filter(percent_solved=80).update(percent_solved=75)
    assert "changed since that preview" in confirm_import(admin_client, page).text
    assert Item.objects.count() == 2
    page = preview_import(admin_client, TWO_ITEM_CSV, name="Other", task="rat")
    confirm_import(admin_client, page)
    confirm_import(admin_client, page)
    assert Item.objects.count() == 4


def test_import_and_export_require_permission(client, django_user_model, item_set_id):
    client.force_login(django_user_model.objects.create_user("rater", is_staff=True))
    assert preview_import(client, TWO_ITEM_CSV).status_code == 403
    assert client.get(f"/admin/items/itemset/{item_set_id}/export.csv").status_code == 403


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("% solved within 15 seconds", "percent_solved"),
        ("Mean solution time (s), 15 s", "mean_time"),
        ("SD of time, 15s", "sd_time"),
        ("n_15s", "sample_size"),
        ("median time 15s", None),
        ("% solved by insight, 15 s", None),
        ("n solved 15s", None),
        ("time_15s_ms", None),
        ("solved", None),
    ],
)
def test_parse_norm_header_accepts_only_exact_matches(header, field):
    column = parse_norm_header(header)
    assert (column and (column.seconds, column.field)) == (field and (15, field))


def test_import_rejects_missing_value_as_target(admin_client):
    text = "target1,target2,target3,n\nocean,music,NA,2\n"
    page = preview_import(admin_client, text, name="Lab", task="bridge")
    assert "“NA” looks like a missing value" in page.text
