"""Measures all that docs/performance.md reports. Linux only, on a machine that does nothing else.

Usage: python3 bench/performance SHARED_FOLDER [PART...]

SHARED_FOLDER holds peers/ and data/. The part `rerank` also needs INQUIRO_ENCODERS to name the encoders' folder,
and torch, transformers, onnx and onnxruntime.
"""

import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import documents
import engines
import jobs
import load
import rerank
from machine import ROOT

PARTS: dict[str, Callable[[Path], None]] = {
    "engines": engines.compare,
    "chain": jobs.chain,
    "tokens": jobs.tokens,
    "plans": jobs.plan_sizes,
    "capacity": load.capacity,
    "history": load.history,
    "workers": load.workers,
    "documents": documents.measure,
    "rerank": rerank.measure,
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
