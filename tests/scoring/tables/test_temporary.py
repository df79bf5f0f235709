import signal
import subprocess
import sys

from scoring.tables import write_table
from scoring.tables.temporary import create_temporary_directory

WRITE_UNTIL_KILLED = """
import os, signal, sys
from scoring.tables import replace_atomically
with replace_atomically(sys.argv[1]) as path:
    path.write_text("answers")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_next_write_deletes_only_directory_of_killed_process(tmp_path):
    with create_temporary_directory(tmp_path) as live_directory:
        process = subprocess.run([sys.executable, "-c", WRITE_UNTIL_KILLED, tmp_path / "a.csv"])
        assert process.returncode == -signal.SIGKILL
        assert len(list(tmp_path.glob("*/a.csv"))) == 1
        write_table(tmp_path / "a.csv", ["word"], [["ocean"]])
        assert set(tmp_path.iterdir()) == {live_directory, tmp_path / "a.csv"}
    assert not live_directory.exists()
