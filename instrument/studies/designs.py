"""Serialization of a study's design, for design files, cloning and the digest."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction

from instrument.items.bundled import NORM_FIELDS, Data, create_item_set, serialize_item
from instrument.items.models import ItemSet
from instrument.studies.models import AnswerKey, Arm, Block, Question, Study, Wave
from instrument.studies.services.consent import revise_consent
from instrument.studies.services.scorings import get_active_solutions
from scoring.tasks.base import Answer
from scoring.words import clean

FORMAT_VERSION = 1

# Owners, completion codes and tokens are specific to a site and a launch, so they are omitted.
STUDY_FIELDS = ["title", "seed", "space", "extra_time_percent", "quota", "platform"]
WAVE_FIELDS = ["number", "days_after"]
BLOCK_FIELDS = [
    *("wave", "position", "name", "kind", "title", "text", "selection", "count", "seconds"),
    *("feedback", "practice", "ask_self_rating", "example"),
]
QUESTION_FIELDS = [
    *("position", "name", "kind", "text", "options", "expected", "minimum", "maximum", "required")
]
ITEM_SET_FIELDS = ["slug", "name", "task", "citation"]

# The keys that a design file may have, by the key of the object or list that contains them.
DESIGN_KEYS = {
    # `slug` and `purpose` are in the bundled files. Only the bundled studies take them from there.
    "": [
        *STUDY_FIELDS,
        *("format", "slug", "purpose", "consent", "arms", "waves", "blocks", "item_sets"),
        "accepted_answers",
    ],
    "waves": WAVE_FIELDS,
    "blocks": [*BLOCK_FIELDS, "arm", "item_set", "items", "questions"],
    "example": ["task", *(field.name for field in dataclasses.fields(Answer))],
    "questions": QUESTION_FIELDS,
    "item_sets": [*ITEM_SET_FIELDS, "items"],
    "items": ["prompts", "solutions", "n", "norms"],
    "norms": NORM_FIELDS,
}
MAX_REPORTED_KEYS = 20


def serialize_design(study: Study) -> Data:
    """Return the design of `study` as JSON data, with the frozen items once it has opened."""
    design = study.frozen_design or _serialize_draft(study)
    consent = study.consent_form.text if study.consent_form else ""
    design = {**design, **_pick_fields(study, ["title", "quota"]), "consent": consent}
    if accepted_answers := get_active_solutions(study):
        design["accepted_answers"] = accepted_answers
    return design


def compute_digest(design: Data) -> str:
    """Return the SHA-256 hex digest of `design` as JSON with sorted keys."""
    return hashlib.sha256(json.dumps(design, sort_keys=True).encode()).hexdigest()


def _serialize_draft(study: Study) -> Data:
    blocks = list(study.blocks.select_related("arm", "item_set"))
    item_sets = {block.item_set.slug: block.item_set for block in blocks if block.item_set}
    return {
        "format": FORMAT_VERSION,
        **_pick_fields(study, STUDY_FIELDS),
        "arms": [arm.name for arm in study.arms.all()],
        "waves": [_pick_fields(wave, WAVE_FIELDS) for wave in study.waves.all()],
        "blocks": [_serialize_block(block) for block in blocks],
        "item_sets": [_serialize_item_set(item_set) for item_set in item_sets.values()],
    }


def _serialize_block(block: Block) -> Data:
    return {
        **_pick_fields(block, BLOCK_FIELDS),
        "arm": block.arm and block.arm.name,
        "item_set": block.item_set and block.item_set.slug,
        "items": [item.key for item in block.items.select_related("item_set")],
        "questions": [
            _pick_fields(question, QUESTION_FIELDS) for question in block.questions.all()
        ],
    }


def _serialize_item_set(item_set: ItemSet) -> Data:
    items = [serialize_item(item) for item in item_set.items.prefetch_related("norms")]
    return {**_pick_fields(item_set, ITEM_SET_FIELDS), "items": items}


def _pick_fields(row: models.Model, fields: list[str]) -> Data:
    return {field: getattr(row, field) for field in fields}


def create_study(design: Any, slug: str, owner: Any = None) -> Study:
    """Create a draft from `design`, atomically. Raises `ValidationError` if it is invalid."""
    if not isinstance(design, dict) or design.get("format") != FORMAT_VERSION:
        raise ValidationError("This is not a design file that this version of Bisociate can read.")
    if problems := list(islice(_find_unknown_keys(design), MAX_REPORTED_KEYS)):
        raise ValidationError(problems)
    try:
        with transaction.atomic():
            return _create_study_rows(design, slug, owner)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValidationError(f"The design has a missing or malformed part: {error}") from error


def _find_unknown_keys(data: Data, parent_key: str = "", path: str = "") -> Iterator[str]:
    """Yield a message for each key in or below `data` that `DESIGN_KEYS` does not list."""
    known_keys = DESIGN_KEYS[parent_key]
    for key, value in data.items():
        if key not in known_keys:
            yield (
                f"The design has an unknown key, “{path}{key[:100]}”. "
                f"The keys allowed there are: {', '.join(sorted(known_keys))}."
            )
        elif key in DESIGN_KEYS and isinstance(value, dict):
            yield from _find_unknown_keys(value, key, f"{path}{key}.")
        elif key in DESIGN_KEYS and isinstance(value, list | tuple):
            for index, element in enumerate(value):
                if isinstance(element, dict):
                    yield from _find_unknown_keys(element, key, f"{path}{key}[{index}].")


def _create_study_rows(design: Data, slug: str, owner: Any) -> Study:
    study = _create_row(Study, design, STUDY_FIELDS, slug=slug, owner=owner)
    revise_consent(study, design["consent"])
    for wave in design.get("waves", [{}]):
        _create_row(Wave, wave, WAVE_FIELDS, study=study)
    arms = {
        name: _create_row(Arm, {}, [], study=study, name=name) for name in design.get("arms", [])
    }
    item_sets = {
        data["slug"]: _get_or_create_item_set(data) for data in design.get("item_sets", [])
    }
    for position, data in enumerate(design["blocks"], start=1):
        item_set = None
        if set_slug := data.get("item_set"):
            item_set = item_sets.get(set_slug) or ItemSet.objects.filter(slug=set_slug).first()
            if item_set is None:
                raise ValidationError(f"This site has no item set “{set_slug}”.")
        arm = data.get("arm") and arms[data["arm"]]
        values = {"position": 10 * position, **data}
        block = _create_row(Block, values, BLOCK_FIELDS, study=study, item_set=item_set, arm=arm)
        if item_set and data.get("items"):
            items_by_key = {item.key: item for item in item_set.items.all()}
            block.items.set([items_by_key[key] for key in data["items"]])
        for number, question in enumerate(data.get("questions", []), start=1):
            values = {"position": 10 * number, **question}
            _create_row(Question, values, QUESTION_FIELDS, block=block)
    if accepted_answers := design.get("accepted_answers"):
        solutions = {key: _clean_answers(answers) for key, answers in accepted_answers.items()}
        AnswerKey.objects.create(study=study, extra_solutions=solutions)
    return study


def _clean_answers(answers: Any) -> list[str]:
    if not (isinstance(answers, list) and all(isinstance(answer, str) for answer in answers)):
        raise ValidationError("Each value of accepted_answers must be a list of strings.")
    return sorted(set(filter(None, map(clean, answers))))


def _create_row(model: type[models.Model], data: Data, fields: list[str], **relations: Any) -> Any:
    row = model(**{field: data[field] for field in fields if field in data}, **relations)
    # Nullable but required fields are set later, e.g. when the study opens.
    row.full_clean(exclude=[f.name for f in model._meta.fields if f.null and not f.blank])
    row.save()
    return row


def _get_or_create_item_set(data: Data) -> ItemSet:
    """Return the existing set with the slug and items of `data`, or create a renamed copy."""
    copy_slug = f"{data['slug'][:90]}-{compute_digest(data)[:8]}"
    for existing in ItemSet.objects.filter(slug__in=[data["slug"], copy_slug]):
        stored = _serialize_item_set(existing)
        if (stored["task"], stored["items"]) == (data["task"], data["items"]):
            return existing
    slug, number = data["slug"], 0
    while ItemSet.objects.filter(slug=slug).exists():
        slug, number = f"{copy_slug}-{number}" if number else copy_slug, number + 1
    name, number = data["name"], 1
    while ItemSet.objects.filter(name__iexact=name).exists():
        name, number = f"{data['name'][:180]} (copy {number})", number + 1
    return create_item_set({**data, "slug": slug, "name": name})
