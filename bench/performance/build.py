"""The README's first command with its build, beside that of release 1."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from machine import LONG_ROUNDS, ROOT, report, spread

RELEASE_1 = "72f27ed"


def first_command_seconds(revision: str) -> float:
    """From a new copy of the sources, with the dependencies downloaded, and with no database yet."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as data:
        sources = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        subprocess.run(["tar", "x"], input=sources, cwd=folder, check=True)
        subprocess.run(["cargo", "fetch", "-q", "--locked"], cwd=folder, check=True)
        command = re.findall(r"```sh\n(.*)", Path(folder, "README.md").read_text())[0]
        variables = os.environ | {"INQUIRO_DATA_DIR": data, "INQUIRO_OFFLINE": "1"}
        start = time.perf_counter()
        subprocess.run(command, shell=True, cwd=folder, env=variables, capture_output=True, check=True)
        return time.perf_counter() - start


def compare(_: Path) -> None:
    rounds = [(first_command_seconds(RELEASE_1), first_command_seconds("HEAD")) for _ in range(LONG_ROUNDS)]
    report(
        "build",
        release_1_s=spread([earlier for earlier, _ in rounds]),
        ours_s=spread([ours for _, ours in rounds]),
        ratio=spread([ours / earlier for earlier, ours in rounds]),
    )
