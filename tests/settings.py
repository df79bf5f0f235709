"""The production settings, with a temporary BISOCIATE_HOME."""

import atexit
import os
import shutil
import tempfile

os.environ["BISOCIATE_HOME"] = tempfile.mkdtemp(prefix="bisociate-test-")
atexit.register(shutil.rmtree, os.environ["BISOCIATE_HOME"], ignore_errors=True)

from instrument.settings import *  # noqa: E402, F403
from instrument.settings import DATABASES, HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # An on-disk database, so that threads contend for its lock as in production.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"bisociate_test_{os.getpid()}"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
