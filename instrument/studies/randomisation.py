"""Seeded randomisation that is reproducible across Python and NumPy versions."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

from django.db.models import QuerySet

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Counter, Study


def shuffle_by_seed[T](values: Iterable[T], seed: str, key: Callable[[T], object] = str) -> list[T]:
    """Return `values` sorted by the SHA-256 hash of `seed` and each value's `key`."""
    return sorted(values, key=lambda value: sha256(f"{seed}:{key(value)}".encode()).digest())


def choose_from_permuted_blocks[T](options: Sequence[T], index: int, seed: str) -> T:
    """Return the element at `index` of a sequence of seeded permutations of `options`."""
    block, offset = divmod(index, len(options))
    return options[shuffle_by_seed(range(len(options)), f"{seed}:{block}")[offset]]


def lock_counter(study: Study, name: str) -> Counter:
    """Return the counter `name` of `study`, created if needed and row-locked until commit."""
    if counters := _lock_counters(study.pk, name):
        return counters[0]
    return Counter.objects.select_for_update().get_or_create(study=study, name=name)[0]


@compile_select_once
def _lock_counters(study_id: int, name: str) -> QuerySet[Counter]:
    return Counter.objects.select_for_update().filter(study=study_id, name=name)


def allocate_sequence_index(counter: Counter) -> int:
    """Increment and save the locked `counter`, and return its previous value."""
    counter.taken += 1
    counter.save(update_fields=["taken"])
    return counter.taken - 1
