"""Build gensim from its source release, into the environment of the Python that runs this.

gensim has no wheel for Python 3.14, and pip cannot build its source as it stands: the C files in
it were generated for older Pythons (https://github.com/piskvorky/gensim/issues/3634).
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"
SHA256 = "a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5"


def run_pip(*arguments: str | Path) -> None:
    # Bisociate trains nothing with gensim, so build time matters more than optimisation.
    flags = {"CFLAGS": "-O0", "CXXFLAGS": "-O0"}
    command = [sys.executable, "-m", "pip", "--quiet", *arguments]
    if subprocess.run(command, env=os.environ | flags).returncode:
        sys.exit("gensim was not installed. That needs a connection to PyPI, and a C++ compiler.")


def download_source(directory: Path) -> Path:
    """Download and unpack the hash-pinned source release, and return its path."""
    requirements = directory / "requirements.txt"
    requirements.write_text(f"gensim=={VERSION} --hash=sha256:{SHA256}")
    run_pip("download", "--no-deps", "--no-binary=gensim", "--dest", directory, "-r", requirements)
    shutil.unpack_archive(directory / f"gensim-{VERSION}.tar.gz", directory)
    return directory / f"gensim-{VERSION}"


def patch_source(source: Path) -> None:
    """Edit the source tree in place so that it builds on this Python."""
    for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
        generated.unlink()  # The build regenerates it with Cython.
    # The release omits the source of its edit-distance search, which Bisociate does not use.
    delete_lines(source / "setup.py", "fastss")
    delete_lines(source / "gensim/similarities/__init__.py", "levenshtein")


def delete_lines(path: Path, substring: str) -> None:
    """Delete the lines of `path` that contain `substring`."""
    lines = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if substring not in line), "utf-8")


if __name__ == "__main__" and not find_spec("gensim"):
    print("Building gensim. This takes about a minute, once.", file=sys.stderr)
    with TemporaryDirectory() as directory:
        source = download_source(Path(directory))
        patch_source(source)
        run_pip("install", source)
