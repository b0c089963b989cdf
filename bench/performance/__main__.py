"""Measures all that docs/performance.md reports. Linux only, on a machine that does nothing else.

Usage: python3 bench/performance SHARED_FOLDER [PART...]

SHARED_FOLDER holds peers/ and data/. The parts need Poppler, Tesseract, ripgrep and strace, and the packages in
requirements.txt beside this file. For `rerank`, INQUIRO_ENCODERS must name the encoders' folder.
`first-answer` takes 20 minutes, and `build` over an hour.
"""

import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import build
import engines
import jobs
import load
import loading
import reading
import rerank
import scale
from machine import ROOT

PARTS: dict[str, Callable[[Path], None]] = {
    "engines": engines.compare,
    "chain": jobs.chain,
    "tokens": jobs.tokens,
    "plans": jobs.plan_sizes,
    "capacity": load.capacity,
    "history": load.history,
    "workers": load.workers,
    "batch": load.batch,
    "searchable": loading.searchable,
    "first-answer": loading.first_answer,
    "neighbour": loading.neighbour,
    "unchanged-folder": loading.unchanged_folder,
    "search": scale.measure,
    "tools": reading.tools,
    "stored": reading.stored,
    "rerank": rerank.measure,
    "build": build.compare,
}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(f"{__doc__}\nParts: {', '.join(PARTS)}")
    subprocess.run(["cargo", "build", "-q", "--release", "--bins", "--examples"], cwd=ROOT, check=True)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]).resolve())


if __name__ == "__main__":
    main()
