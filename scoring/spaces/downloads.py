"""Download a file over HTTP, with a progress bar."""

import sys
from typing import TYPE_CHECKING, BinaryIO

from scoring.errors import ScoringError

if TYPE_CHECKING:
    from tqdm import tqdm

TIMEOUT_SECONDS = 60  # For each connection attempt and each read, not for the whole download.


def download_file(url: str, file: BinaryIO, setting: str) -> None:
    """Write the body of `url` to `file`, and rewind `file`.

    Raise `ScoringError` if the download fails or is truncated. The message names `setting`, the
    environment variable that overrides the address.
    """
    import httpx2

    print(f"Downloading {url}, once.", file=sys.stderr)
    headers = {"Accept-Encoding": "identity"}  # With `iter_raw`, this keeps a .gz file compressed.
    try:
        with httpx2.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT_SECONDS
        ) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0)) or None
            with show_progress("Downloading", size) as progress:
                for chunk in response.iter_raw():
                    progress.update(file.write(chunk))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise ScoringError(
            f"Could not download {url}: {cause}. Try again, or set {setting} to another address."
        ) from error
    file.seek(0)  # Also flushes it.


def show_progress(label: str, byte_count: int | None) -> tqdm:
    """Return a progress bar on stderr. `byte_count` is None if the total is unknown."""
    from tqdm import tqdm

    return tqdm(desc=label, total=byte_count, unit="B", unit_scale=True, mininterval=1)
