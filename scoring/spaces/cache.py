"""An on-disk cache whose entries are directories, built once and rebuilt when corrupt."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path

import platformdirs

from scoring.errors import ScoringError

MANIFEST_FILE = "manifest.json"
# Increment when the contents of an entry change. An entry without the file is version 1. The
# version is not a manifest key, because older code that shares the cache would reject the entry.
FORMAT_VERSION = 1
VERSION_FILE = "format_version.txt"
# A larger file is checksummed only when its mtime has changed, to keep opening fast.
ALWAYS_CHECKED_BYTES = 128 * 2**20


def get_cache_directory() -> Path:
    """Return `BISOCIATE_CACHE`, or the user's cache directory if it is unset."""
    path = os.environ.get("BISOCIATE_CACHE")
    return Path(path).expanduser() if path else platformdirs.user_cache_path("bisociate", False)


def get_or_build_entry(name: str, build: Callable[[Path], None], *inputs: str) -> Path:
    """Return the directory of entry `name`, calling `build` to fill it unless it is valid.

    `inputs` are the values that the entry depends on; their digest is appended to `name`.
    Raise `ScoringError` if the cache is not writable.
    """
    name = f"{name}-{make_cache_key(*inputs)}" if inputs else name
    directory = get_cache_directory() / name
    if is_valid_entry(directory):
        return directory
    from filelock import FileLock

    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(directory.with_name(f"{name}.lock")):
            # Another process may have built it before the lock was acquired.
            if not is_valid_entry(directory):
                _rebuild_entry(directory, build)
    except OSError as error:
        raise ScoringError(
            f"Could not prepare {directory}: {error}. BISOCIATE_CACHE can name another directory."
        ) from error
    return directory


def make_cache_key(*parts: str) -> str:
    """Return a short digest of `parts`, the inputs that a cache entry depends on."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]


def hash_files(paths: Sequence[Path]) -> str:
    """Return the SHA-256 of the files' bytes, cached until a file's size or time changes."""

    def write_digest(directory: Path) -> None:
        digest = hashlib.sha256()
        for chunk in _read_chunks(*paths):
            digest.update(chunk)
        (directory / "sha256.txt").write_text(digest.hexdigest())

    stats = [(path, path.stat()) for path in paths]
    inputs = (f"{path} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for path, s in stats)
    return (get_or_build_entry("digest", write_digest, *inputs) / "sha256.txt").read_text()


def is_valid_entry(directory: Path) -> bool:
    """Return whether the entry has the current format version and matches its manifest."""
    try:
        files = json.loads((directory / MANIFEST_FILE).read_bytes())
        version = int((directory / VERSION_FILE).read_text()) if VERSION_FILE in files else 1
        is_current = bool(files) and version == FORMAT_VERSION
        return is_current and all(_is_unchanged(directory / name, *files[name]) for name in files)
    except OSError, ValueError, TypeError:
        return False


def _rebuild_entry(directory: Path, build: Callable[[Path], None]) -> None:
    # The manifest is written last, so an interrupted build is invalid.
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(exist_ok=True)
    try:
        build(directory)
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise
    (directory / VERSION_FILE).write_text(str(FORMAT_VERSION))
    files = {}
    for path in filter(Path.is_file, directory.rglob("*")):
        name, stat = path.relative_to(directory).as_posix(), path.stat()
        files[name] = [stat.st_size, stat.st_mtime_ns, _compute_checksum(path)]
    (directory / MANIFEST_FILE).write_text(json.dumps(files))


def _is_unchanged(path: Path, size: int, mtime_ns: int, checksum: int) -> bool:
    stat = path.stat()
    can_skip_checksum = size > ALWAYS_CHECKED_BYTES and stat.st_mtime_ns == mtime_ns
    return stat.st_size == size and (can_skip_checksum or _compute_checksum(path) == checksum)


def _compute_checksum(path: Path) -> int:
    return reduce(lambda checksum, chunk: zlib.crc32(chunk, checksum), _read_chunks(path), 0)


def _read_chunks(*paths: Path) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(2**20), b"")
