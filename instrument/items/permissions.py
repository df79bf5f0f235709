"""Which items a researcher may take out of the site's shared item sets."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps

from instrument.items.models import Item

CHOSEN_MESSAGE = "A draft study has chosen “{}”. Take it out of that study's blocks first."
SHARED_MESSAGE = (
    "Another team's draft study draws on “{}”, so its items must stay until that study opens. "
    "To change them now, export the set and import it as a new one."
)


def find_removal_errors(
    items: Sequence[Item], user: Any, *, is_replaced: bool = False
) -> list[str]:
    """Return the reasons why `user` must not delete `items`, or move them to another set.

    A draft draws on the items that its block selects or, if there are none, on the whole set. So a
    selected item stays, and so does any item that a draft which `user` cannot see draws on.
    With `is_replaced`, the items keep their rows and get other prompts, so only the latter applies.
    """
    # `studies` is a higher layer, which this app cannot import.
    studies: Any = apps.get_model("studies", "Study").objects
    blocks = apps.get_model("studies", "Block").objects.filter(study__state="draft")
    hidden_blocks = blocks.exclude(study__in=studies.filter_visible_to(user))
    hidden_set_ids = set(hidden_blocks.filter(items=None).values_list("item_set", flat=True))
    hidden_item_ids = set(hidden_blocks.values_list("items", flat=True))
    chosen_ids = set() if is_replaced else set(blocks.values_list("items", flat=True))
    errors = []
    for item in items:
        if item.item_set_id in hidden_set_ids or item.pk in hidden_item_ids:
            errors.append(SHARED_MESSAGE.format(item.item_set))
        elif item.pk in chosen_ids:
            errors.append(CHOSEN_MESSAGE.format(item))
    return list(dict.fromkeys(errors))
