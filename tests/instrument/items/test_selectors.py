"""The site's answer keys, as uploads and the scoring API use them."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.authtoken.models import Token

from instrument.items.bundled import create_item_set, load_bundled_items
from instrument.items.models import Item
from instrument.scorer.models import Upload
from scoring.spaces import DEFAULT_SPACE
from scoring.tables import read_table
from tests.support.admin import submit_form
from tests.support.studies import run_jobs

pytestmark = pytest.mark.django_db

CUES = ["Swiss", "cake", "cottage"]
CUSTOM_CUES = ["tea", "egg", "butter"]


def create_rat_set(slug, cues, solution):
    items = [{"prompts": cues, "solutions": [solution]}]
    create_item_set({"slug": slug, "name": slug, "task": "rat", "citation": "", "items": items})


@pytest.fixture
def edited_key(admin_client):
    load_bundled_items()
    item = next(item for item in Item.objects.all() if "cottage" in item.prompts)
    url = f"/admin/items/item/{item.pk}/change/"
    assert submit_form(admin_client, url, {"solutions": "cheese, roll"}).status_code == 302


@pytest.fixture
def mark_answer(client, admin_user):
    headers = {"Authorization": f"Token {Token.objects.create(user=admin_user).key}"}

    def post_answer(cues, word, **fields):
        body = {"task": "rat", "prompts": cues, "words": [word], **fields}
        return client.post("/api/score/", body, "application/json", headers=headers).json()

    return post_answer


def test_upload_uses_site_answer_key(admin_client, edited_key):
    text = "cues,response,solution\ncottage/swiss/cake,roll,\ncottage/swiss/cake,roll,cheese\n"
    source = SimpleUploadedFile("answers.csv", text.encode())
    options = {"task": "rat", "space": DEFAULT_SPACE, "result_format": "csv", "source": source}
    submit_form(admin_client, "/admin/scorer/upload/add/", options)
    run_jobs()
    with Upload.objects.get().result.open("rb") as result:
        assert read_table(io.BytesIO(result.read())).get_column("correct") == ["TRUE", "FALSE"]


def test_api_prefers_edited_bundled_key_to_other_sets(mark_answer, edited_key):
    create_rat_set("other", CUES, "pie")
    assert mark_answer(CUES, "roll")["correct"] is True
    assert mark_answer(CUES, "pie")["correct"] is False
    assert mark_answer(CUES, "roll", solutions=["cheese"])["correct"] is False


def test_api_uses_custom_key_only_if_sets_agree(mark_answer):
    create_rat_set("first", CUSTOM_CUES, "cup")
    assert mark_answer(CUSTOM_CUES, "cup")["correct"] is True
    create_rat_set("second", CUSTOM_CUES, "spoon")
    assert "give their solution" in mark_answer(CUSTOM_CUES, "cup")["problem"]
