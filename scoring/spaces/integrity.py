"""Detection of vectors that were corrupted after their cache entry was opened."""

import os
import weakref

import numpy as np
from numpy.typing import NDArray

from scoring.errors import ServiceUnavailableError

SQUARED_NORM_TOLERANCE = 1e-4
ERROR_PREFIX = "Corrupt cached vectors"


class CorruptSpaceError(ServiceUnavailableError):
    """A space has a vector that is not of unit length. A retry succeeds once it is reloaded."""


class VectorGuard:
    """Checks the vocabulary `vectors` of one space, and remembers a failed check."""

    def __init__(self, space_name: str, vectors: NDArray) -> None:
        self.is_corrupt = False
        self._space_name, self._vectors = space_name, vectors
        self._descriptor: int | None = None
        # Windows locks a mapped file.
        if (filename := _find_mapped_file(vectors)) and os.name == "posix":
            self._descriptor = os.open(filename, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            self._verified_stat = os.fstat(self._descriptor)

    def check_rows(self, rows: NDArray) -> None:
        """Raise `CorruptSpaceError` unless every one of `rows` has unit length."""
        squared_norms = np.einsum("ij,ij->i", rows, rows)
        self.is_corrupt |= not (abs(squared_norms - 1) < SQUARED_NORM_TOLERANCE).all()
        self._raise_if_corrupt()

    def check_file(self) -> None:
        """Check every vector if the mapped file was modified in place. Otherwise cost one stat."""
        self._raise_if_corrupt()
        if self._descriptor is None:
            return
        stat, verified = os.fstat(self._descriptor), self._verified_stat
        if (stat.st_ctime_ns, stat.st_size) != (verified.st_ctime_ns, verified.st_size):
            self.is_corrupt |= stat.st_size < verified.st_size  # A read would raise SIGBUS.
            self._raise_if_corrupt()
            self.check_rows(self._vectors)
            self._verified_stat = stat

    def _raise_if_corrupt(self) -> None:
        if self.is_corrupt:
            raise CorruptSpaceError(
                f"{ERROR_PREFIX} in the space “{self._space_name[-200:]}”. "
                "A running site rebuilds them by itself; any other program does when it restarts."
            )


def _find_mapped_file(array: NDArray) -> str | None:
    """Return the path of the memory-mapped file that `array` is a view of, or None."""
    if isinstance(array, np.memmap):
        return array.filename
    return _find_mapped_file(array.base) if isinstance(array.base, np.ndarray) else None
