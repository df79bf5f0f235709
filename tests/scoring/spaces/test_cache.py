import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scoring import ScoringError
from scoring.spaces.cache import MANIFEST_FILE, VERSION_FILE, get_or_build_entry


def build_entry(directory):
    (directory / "data").write_text("whole")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("data", "who"),
        ("data", "wh0le"),
        ("data", None),
        (MANIFEST_FILE, "{"),
        (MANIFEST_FILE, "[1]"),
    ],
)
def test_corrupt_entry_is_rebuilt(cache_directory, file, content):
    path = get_or_build_entry("entry", build_entry) / file
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    assert (get_or_build_entry("entry", build_entry) / "data").read_text() == "whole"


def test_interrupted_build_is_restarted(cache_directory):
    (cache_directory / "entry").mkdir(parents=True)
    (cache_directory / "entry" / "half").touch()
    names = {path.name for path in get_or_build_entry("entry", build_entry).iterdir()}
    assert names == {"data", MANIFEST_FILE, VERSION_FILE}


def test_concurrent_callers_build_once(cache_directory):
    builds = []

    def build_slowly(directory):
        builds.append(directory)
        time.sleep(0.1)
        build_entry(directory)

    with ThreadPoolExecutor(4) as pool:
        directories = set(pool.map(get_or_build_entry, ["entry"] * 4, [build_slowly] * 4))
    assert builds == [*directories] == [cache_directory / "entry"]


def test_unwritable_cache_error_names_setting(cache_directory):
    cache_directory.touch()
    with pytest.raises(ScoringError, match="BISOCIATE_CACHE"):
        get_or_build_entry("entry", build_entry)


@pytest.mark.parametrize("is_versioned", [True, False])
def test_entry_is_valid_until_format_version_changes(cache_directory, monkeypatch, is_versioned):
    directory = get_or_build_entry("entry", build_entry)
    if not is_versioned:
        files = json.loads((directory / MANIFEST_FILE).read_text())
        (directory / MANIFEST_FILE).write_text(json.dumps({"data": files["data"]}))
        (directory / VERSION_FILE).unlink()
    get_or_build_entry("entry", pytest.fail)
    for version in (2, 1):  # An upgrade, then a downgrade.
        monkeypatch.setattr("scoring.spaces.cache.FORMAT_VERSION", version)
        assert (get_or_build_entry("entry", build_entry) / VERSION_FILE).read_text() == str(version)
