import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from instrument.studies.designs import serialize_design
from instrument.studies.models import Study
from tests.support.studies import build_task_block, create_test_study


@pytest.fixture
def design(db):
    example = {"task": "bridge", "prompts": ["ocean", "music"], "words": ["wave"]}
    question = {"name": "age", "kind": "number", "text": "Age?"}
    study = create_test_study(
        build_task_block("rat"),
        {"name": "example", "kind": "example", "example": example},
        {"name": "about", "kind": "questionnaire", "questions": [question]},
        is_open=False,
    )
    return serialize_design(study)


def load_design(client, text):
    file = SimpleUploadedFile("design.json", text.encode())
    return client.post("/admin/studies/load/", {"slug": "copy", "file": file})


def test_load_design_names_unknown_keys_at_every_level(client, design):
    blocks, item_set = design["blocks"], design["item_sets"][0]
    objects_by_path = {
        "": design,
        "waves[0].": design["waves"][0],
        "blocks[0].": blocks[0],
        "blocks[1].example.": blocks[1]["example"],
        "blocks[2].questions[0].": blocks[2]["questions"][0],
        "item_sets[0].": item_set,
        "item_sets[0].items[1].": item_set["items"][1],
        "item_sets[0].items[0].norms[0].": item_set["items"][0]["norms"][0],
    }
    for data in objects_by_path.values():
        data["time_limit"] = 30

    text = load_design(client, json.dumps(design)).text

    for path in objects_by_path:
        assert f"unknown key, “{path}time_limit”" in text
    assert "practice, questions, seconds" in text
    assert Study.objects.count() == 1


def test_load_design_names_a_repeated_key(client, design):
    text = json.dumps(design).replace('"count": 1', '"count": 2, "count": 1')
    assert "&#x27;count&#x27; occurs twice" in load_design(client, text).text
    assert Study.objects.count() == 1
