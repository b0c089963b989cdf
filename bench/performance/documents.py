"""Loading and searching the Rust RFCs, once and ten times over."""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from machine import RELEASE, ROOT, Node, Postgres, percentile, report
from stand_ins import StandIns


def seconds_of(arguments: list[str], variables: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([RELEASE / "inquiro", *arguments], env=variables, capture_output=True, check=True)
    return time.perf_counter() - start


def search_ms(node: Node, question: str) -> float:
    """An upper bound: a whole subtask, which is one search, a commit, and a model call that finds nothing."""
    request = {"query": question, "sources": {"collections": ["rfcs"]}, "strategy": "direct", "depth": "quick"}
    [subtask] = node.call(f"jobs/{node.research(request)[0]['id']}/plan")["subtasks"]
    start, end = (datetime.fromisoformat(subtask[name]) for name in ["started_at", "finished_at"])
    return (end - start).total_seconds() * 1000


def measure(shared: Path) -> None:
    rfcs = shared / "data/rust-rfcs"
    questions = [json.loads(line)["question"] for line in (ROOT / "bench/rfc-facts.jsonl").read_text().splitlines()]
    for copies in [1, 10]:
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            # Each copy ends differently, since equal texts are stored and indexed only once.
            for copy, file in ((copy, file) for copy in range(copies) for file in rfcs.rglob("*.md")):
                (folder / f"{copy}-{file.name}").write_text(f"{file.read_text()}\n\nCopy {copy}.\n")
            node = Node(cleanup, Postgres(cleanup), **StandIns(0).settings)
            start = time.perf_counter()
            seconds_of(["docs", "add", "rfcs", str(folder)], {"INQUIRO_URL": f"http://127.0.0.1:{node.port}"})
            search_ms(node, questions[0])
            searchable = time.perf_counter() - start
            searches = [search_ms(node, question) for question in questions * 4]
            megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            report("documents", mb=megabytes, searchable_s=searchable, search_p95_ms=percentile(searches, 0.95))
    with tempfile.TemporaryDirectory() as data:
        variables = {
            "PATH": "/usr/bin:/bin",
            "INQUIRO_DATA_DIR": data,
            "INQUIRO_ENCODERS": "off",
            "INQUIRO_OFFLINE": "1",
        }
        first, *later = (seconds_of(["ask", question, "--docs", str(rfcs)], variables) for question in questions[:4])
        report("ask", first_s=first, slowest_later_s=max(later))
