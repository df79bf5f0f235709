"""The item pools of task blocks, and each participant's item order."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from django.core.exceptions import ValidationError

from instrument.items.bundled import serialize_item
from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.randomisation import choose_from_permuted_blocks, shuffle_by_seed
from scoring.tasks import get_task

# A copy of an item: key, prompts, solutions, n and norms.
type ItemCopy = dict[str, Any]
# A task block's `task`, `seconds`, `count` and `forms`: item lists, of which one is used.
# `turn` is the block's index among the blocks that share those forms.
type Pool = dict[str, Any]

_FIXED_ITEM_SELECTIONS = (Block.Selection.FIXED, Block.Selection.SHUFFLED)


def get_pool(block: Block) -> Pool:
    """Return the frozen pool of `block` or, in a draft, the pool that opening would freeze."""
    return block.pool or draw_pools(block.study)[block.pk]


def select_items(enrolment: Enrolment, block: Block, pool: Pool) -> list[ItemCopy]:
    """Return the items of `pool` in the order in which `enrolment` receives them in `block`."""
    seed = f"{enrolment.study.seed}:{enrolment.participant.kind}"
    forms = pool["forms"]
    first = choose_from_permuted_blocks(range(len(forms)), enrolment.number, f"{seed}:forms")
    items: list[ItemCopy] = forms[(first + pool["turn"]) % len(forms)]
    if block.selection == Block.Selection.FIXED:
        return items
    return shuffle_by_seed(items, f"{seed}:{enrolment.number}:{block.name}", itemgetter("key"))


def draw_pools(study: Study) -> dict[int, Pool]:
    """Return the task blocks' pools by block id. Raises `ValidationError` if items are lacking."""
    blocks = list(study.blocks.filter(kind=Block.Kind.TASK).select_related("item_set"))
    pools: dict[int, Pool] = {}
    for block in blocks:
        if block.item_set is None:
            raise ValidationError(f"The task block “{block}” needs an item set.")
        task = get_task(block.item_set.task)
        seconds = task.seconds if block.seconds is None else block.seconds or None
        items = _copy_items(block)
        if block.selection in _FIXED_ITEM_SELECTIONS:
            items = items[: block.count]
        pools[block.pk] = {"task": task.name, "seconds": seconds, "turn": 0, "forms": [items]}

    def get_keys(block: Block) -> set[str]:
        return {item["key"] for form in pools[block.pk]["forms"] for item in form}

    def exclude_items(block: Block, excluded_keys: set[str]) -> list[ItemCopy]:
        return [item for item in pools[block.pk]["forms"][0] if item["key"] not in excluded_keys]

    # Fixed and shuffled blocks reserve items first, then parallel forms; samples use the rest.
    fixed_blocks = [block for block in blocks if block.selection in _FIXED_ITEM_SELECTIONS]
    reserved_keys = {key for block in fixed_blocks for key in get_keys(block)}
    for group in _group_parallel_blocks(blocks):
        first = group[0]
        items = exclude_items(first, reserved_keys | _get_demo_item_keys())
        forms = _build_parallel_forms(items, group, pools[first.pk]["seconds"])
        for offset, block in enumerate(group):
            pools[block.pk] |= {"forms": forms, "turn": offset}
        reserved_keys |= get_keys(first)
    for block in blocks:
        pool = pools[block.pk]
        if block.selection == Block.Selection.SAMPLED:
            pool["forms"] = [exclude_items(block, reserved_keys)]
        pool["count"] = block.count or len(pool["forms"][0])
    return pools


def _copy_items(block: Block) -> list[ItemCopy]:
    assert block.item_set
    items = block.items.all() if block.items.exists() else block.item_set.items.all()
    copies: dict[str, ItemCopy] = {}
    for item in items.select_related("item_set").prefetch_related("norms"):
        if item.item_set_id != block.item_set_id:
            raise ValidationError(f"“{item}” in the block “{block}” is from another item set.")
        copies.setdefault(item.key, {"key": item.key, **serialize_item(item)})
    return list(copies.values())


def _build_parallel_forms(
    items: Sequence[ItemCopy], blocks: Sequence[Block], seconds: int | None
) -> list[list[ItemCopy]]:
    """Return one form per block, matched in difficulty and spanning the difficulty range."""
    form_count = len(blocks)
    if any(item["norms"] for item in items):
        items = [item for item in items if item["norms"]]
    count = blocks[0].count or len(items) // form_count
    if not 0 < count * form_count <= len(items):
        raise ValidationError(
            f"The parallel forms of “{blocks[0]}” need {max(count, 1) * form_count} items. Without "
            f"those of the demo and of other blocks, the set has {len(items)}."
        )

    def get_sort_key(item: ItemCopy) -> tuple[float, int, int]:
        """Return the difficulty, then the size, which matches items that have no norms."""
        return get_percent_solved(item, seconds), len(item["prompts"]), item["n"] or 0

    ranked = sorted(items, key=get_sort_key)
    forms: list[list[ItemCopy]] = [[] for _ in blocks]
    surplus = len(ranked) - count * form_count
    for step in range(count):
        start = step * form_count + surplus * (2 * step + 1) // (2 * count)
        # In each slice of adjacent items, the highest goes to the form with the lowest total.
        forms.sort(
            key=lambda form: [sum(part) for part in zip(*map(get_sort_key, form), strict=True)]
        )
        for form, item in zip(forms, reversed(ranked[start : start + form_count]), strict=True):
            form.append(item)
    return forms


def get_percent_solved(item: ItemCopy, seconds: int | None) -> float:
    """Return the solution rate of the norm whose time limit is nearest `seconds`.

    If `seconds` is None, the longest limit is used. An item without norms gives 0.
    """
    if not item["norms"]:
        return 0
    nearest = min(item["norms"], key=lambda norm: abs(norm["seconds"] - (seconds or 10**6)))
    return float(nearest["percent_solved"])


def _group_parallel_blocks(blocks: Sequence[Block]) -> list[list[Block]]:
    groups: dict[int | None, list[Block]] = {}
    for block in blocks:
        if block.selection == Block.Selection.PARALLEL:
            groups.setdefault(block.item_set_id, []).append(block)
    for group in groups.values():
        variants = {(block.count, block.seconds, frozenset(block.items.all())) for block in group}
        if len(group) < 2 or len(variants) > 1 or any(block.arm_id for block in group):
            raise ValidationError(
                f"Parallel forms for “{group[0]}” need two or more blocks for every arm, with the "
                "same items, number of trials and time limit."
            )
    return list(groups.values())


def _get_demo_item_keys() -> set[str]:
    pools = Block.objects.filter(study__purpose=Study.Purpose.DEMO).values_list("pool", flat=True)
    return {item["key"] for pool in pools if pool for form in pool["forms"] for item in form}
