"""Wall time and peak memory of `bisociate` processes, on Linux."""

import re
import subprocess
import sys
import time
from pathlib import Path

# The child reports its own peak, since `ru_maxrss` is inherited from the parent.
_CHILD_SCRIPT = "from instrument.cli import main; main(); print(open('/proc/self/status').read())"


def parse_peak_megabytes(status):
    """Return the peak resident set size in `status`, the text of /proc/PID/status."""
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 // 10**6


def read_peak_megabytes(process):
    return parse_peak_megabytes(Path(f"/proc/{process.pid}/status").read_text())


def time_command(*arguments):
    """Run `bisociate` with `arguments`, and return its usage in the form "2.1 s, 160 MB"."""
    start = time.perf_counter()
    command = [sys.executable, "-c", _CHILD_SCRIPT, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return f"{time.perf_counter() - start:.1f} s, {parse_peak_megabytes(process.stdout)} MB"
