"""Planning and atomic application of an item import."""

import hashlib
from dataclasses import dataclass, field

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction

from instrument.items.bundled import Data
from instrument.items.models import Item, ItemSet, Norm, compute_item_key
from instrument.items.sheets import get_field_label
from scoring.errors import ScoringError


@dataclass
class ItemChange:
    row: int
    item: Item  # Modified but not saved.
    is_new: bool
    details: list[str] = field(default_factory=list)
    saved_norms: list[Norm] = field(default_factory=list)
    deleted_norms: list[Norm] = field(default_factory=list)


@dataclass
class ImportPlan:
    item_set: ItemSet  # Unsaved if the import creates it.
    changes: list[ItemChange] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)
    unchanged: int = 0
    absent: int = 0  # Items of the set that the file lacks. They are kept.

    @property
    def added(self) -> int:
        return sum(change.is_new for change in self.changes)

    @property
    def changed(self) -> int:
        return len(self.changes) - self.added

    @property
    def digest(self) -> str:
        summary = [(change.row, change.item.pk, change.details) for change in self.changes]
        return hashlib.sha256(repr(summary).encode()).hexdigest()


def plan_import(item_set: ItemSet, entries: list[Data]) -> ImportPlan:
    """Return the changes that `entries` would make, matching items by their key. Saves nothing."""
    items = item_set.items.prefetch_related("norms") if item_set.pk else []
    existing = {item.key: item for item in items}
    plan = ImportPlan(item_set)
    for entry in entries:
        item = existing.pop(compute_item_key(item_set.task, entry["prompts"], entry["n"]), None)
        change = ItemChange(entry["row"], item or Item(item_set=item_set), is_new=item is None)
        norms = {norm.seconds: norm for norm in item.norms.all()} if item else {}
        try:
            change.details += _assign_fields(change.item, _clean_item_fields(change.item, entry))
        except ValidationError as error:
            plan.errors.append((change.row, " ".join(error.messages)))
        for seconds, values in entry["norms"].items():
            try:
                _plan_norm(change, norms.get(int(seconds)) or Norm(seconds=int(seconds)), values)
            except ScoringError as error:
                plan.errors.append((change.row, f"At {seconds} s: {error}"))
        if change.details:
            plan.changes.append(change)
        else:
            plan.unchanged += 1
    plan.absent = len(existing)
    return plan


@transaction.atomic
def apply_import(item_set: ItemSet, entries: list[Data], preview_digest: str) -> ImportPlan:
    """Save the planned changes. Raise `ScoringError` if they differ from `preview_digest`."""
    same_slug = ItemSet.objects.select_for_update().filter(slug=item_set.slug).first()
    plan = plan_import(item_set, entries)
    if plan.errors or plan.digest != preview_digest or (same_slug and same_slug.pk != item_set.pk):
        raise ScoringError("The items have changed since that preview. Upload the file again.")
    item_set.save()
    for change in plan.changes:
        change.item.save()
        for norm in change.deleted_norms:
            norm.delete()
        for norm in change.saved_norms:
            norm.item = change.item
    norms = [norm for change in plan.changes for norm in change.saved_norms]
    for norm in norms:
        if norm.pk:
            norm.save()
    Norm.objects.bulk_create([norm for norm in norms if not norm.pk])
    return plan


def _clean_item_fields(item: Item, entry: Data) -> Data:
    """Return the validated prompts, solutions and n. Those absent from `entry` keep their value."""
    parts = {name: entry.get(name, getattr(item, name)) for name in ("prompts", "solutions", "n")}
    merged = Item(item_set=item.item_set, **parts)
    merged.clean()
    return {name: getattr(merged, name) for name in parts}


def _plan_norm(change: ItemChange, norm: Norm, values: Data) -> None:
    is_blank = all(value is None for name, value in values.items() if name != "sample_size")
    if is_blank and not norm.pk:
        return
    if is_blank and "percent_solved" in values:
        change.deleted_norms.append(norm)
        change.details.append(f"at {norm.seconds} s: the norms are removed")
    elif details := _assign_fields(norm, values):
        _validate_norm(norm)
        change.saved_norms.append(norm)
        change.details.append(f"at {norm.seconds} s: {', '.join(details)}")


def _validate_norm(norm: Norm) -> None:
    """Run the validation that the admin's editor runs, and raise its first error."""
    try:
        norm.full_clean(exclude=["item"], validate_unique=False, validate_constraints=False)
    except ValidationError as error:
        name, (message, *_) = next(iter(error.message_dict.items()))
        if name == NON_FIELD_ERRORS:
            raise ScoringError(message) from None
        reason = "This is missing." if getattr(norm, name) is None else message
        raise ScoringError(f"{get_field_label(Norm, name)}. {reason}") from None


def _assign_fields(record: Item | Norm, values: Data) -> list[str]:
    """Set the fields of `record` that differ from `values`, and return a description of each."""
    details = []
    for name, value in values.items():
        if (old := getattr(record, name)) != value:
            before = f"{_format_value(old)} → " if record.pk else ""
            details.append(f"{get_field_label(type(record), name)} {before}{_format_value(value)}")
            setattr(record, name, value)
    return details


def _format_value(value: object) -> str:
    text = " / ".join(value) if isinstance(value, list) else str(value).removesuffix(".0")
    return "none" if value is None or not text else text
