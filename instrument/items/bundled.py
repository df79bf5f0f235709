"""Serialization of item sets, and loading of those in `fixtures/item_sets`."""

import json
from collections.abc import Callable
from typing import Any

from django.db import transaction

from instrument.items.models import Item, ItemSet, LoadedFixture, Norm
from scoring.assets import FIXTURES_DIRECTORY

NORM_FIELDS = ["seconds", "sample_size", "percent_solved", "mean_time", "sd_time"]

type Data = dict[str, Any]


def serialize_item(item: Item) -> Data:
    norms = [{field: getattr(norm, field) for field in NORM_FIELDS} for norm in item.norms.all()]
    return {"prompts": item.prompts, "solutions": item.solutions, "n": item.n, "norms": norms}


def create_item_set(data: Data) -> ItemSet:
    """Save the item set that `data` describes. Raise `ValidationError` if any part is invalid."""
    item_set = ItemSet(**{field: data[field] for field in ("slug", "name", "task", "citation")})
    item_set.full_clean()
    item_set.save()
    norms = []
    for entry in data["items"]:
        item = Item(
            item_set=item_set,
            prompts=entry["prompts"],
            solutions=entry.get("solutions", []),
            n=entry.get("n"),
        )
        item.clean()
        item.save()
        norms += [Norm(item=item, **norm) for norm in entry.get("norms", [])]
    for norm in norms:
        norm.clean_fields(exclude=["item"])
    Norm.objects.bulk_create(norms)
    return item_set


def load_fixtures_once(directory: str, create: Callable[[Data], object]) -> None:
    """Pass each JSON file in `fixtures/directory` to `create`, unless it was loaded before."""
    for path in sorted((FIXTURES_DIRECTORY / directory).glob("*.json")):
        with transaction.atomic():
            if LoadedFixture.objects.get_or_create(name=f"{directory}/{path.stem}")[1]:
                create(json.loads(path.read_text(encoding="utf-8")))


def load_bundled_items() -> None:
    load_fixtures_once("item_sets", create_item_set)


def get_bundled_slugs() -> set[str]:
    """Return the slugs of the item sets that were loaded from `fixtures/item_sets`."""
    names = LoadedFixture.objects.filter(name__startswith="item_sets/").values_list(
        "name", flat=True
    )
    return {name.removeprefix("item_sets/") for name in names}
