"""A researcher that turns pages: the time of `open` and `find`, and what a long subtask stores."""

import json
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from machine import ROUNDS, Node, Postgres, report, spread
from stand_ins import StandIns

Use = tuple[str, dict[str, Any]]
PHRASES = ["goodwill impairment", "stock option", "credit facility", "effective tax rate"]


class Reader(StandIns):
    """Uses each tool of its script in turn, and then finishes."""

    def __init__(self) -> None:
        super().__init__(0)
        self.script: list[Use] = []
        self.times: list[float] = []

    def answer(self, path: str, body: bytes) -> tuple[str, str]:
        arrived = time.perf_counter()
        if "tools" not in json.loads(body):
            return super().answer(path, body)
        name, arguments = [*self.script, ("finish", {})][len(self.times)]
        function = {"name": name, "arguments": json.dumps(arguments)}
        message = {"tool_calls": [{"id": f"c{len(self.times)}", "type": "function", "function": function}]}
        self.times.append(arrived)
        return "application/json", json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]})

    def run(self, node: Node, collection: str, script: list[Use]) -> list[float]:
        """For each use, the milliseconds from one request to the next. That counts the commits around it too."""
        self.script, self.times = script, []
        subtask = {"id": "read", "description": "What is the zeppelin?"}
        request = {"query": "Read", "sources": {"collections": [collection]}, "plan": {"subtasks": [subtask]}}
        node.research(request | {"depth": "deep", "max_iterations": 1, "budget": {"tokens": 10**8}})
        assert len(self.times) == len(script) + 1
        return [(later - earlier) * 1000 for earlier, later in zip(self.times, self.times[1:], strict=False)]


def opening(pages: list[int]) -> list[Use]:
    return [("open", {"document": "D1", "pages": str(page)}) for page in pages]


def with_books(cleanup: ExitStack, shared: Path, database: Postgres, reader: Reader) -> tuple[Node, Path]:
    """The collection `long` has 500 pages of the longest filings, and `short` pages 301 to 305 of those."""
    pypdf, folder = import_module("pypdf"), Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    node = Node(cleanup, database, model_profile="capable", **reader.settings)
    filings = map(pypdf.PdfReader, (shared / "data/financebench/pdfs").iterdir())
    pages = [page for own in sorted(filings, key=lambda own: -len(own.pages))[:2] for page in own.pages]
    for name, chosen in [("long", pages[:500]), ("short", pages[300:305])]:
        book = pypdf.PdfWriter()
        for page in chosen:
            book.add_page(page)
        book.write(folder / f"{name}.pdf")
        node.command("docs", "add", name, str(folder / f"{name}.pdf"))
    subprocess.run(["pdftotext", "-q", "-layout", folder / "long.pdf"], check=True)
    return node, folder / "long.txt"


def ripgrep_ms(phrase: str, file: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["rg", "-i", "-F", phrase, file], capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def tools(shared: Path) -> None:
    with ExitStack() as cleanup:
        reader = Reader()
        node, text = with_books(cleanup, shared, Postgres(cleanup), reader)
        rounds: list[list[float]] = []
        finding = [("find", {"document": "D1", "pattern": phrase}) for phrase in PHRASES]
        for _ in range(ROUNDS + 1):
            long = reader.run(node, "long", opening(list(range(301, 306))))
            short = reader.run(node, "short", opening(list(range(1, 6))))
            found = reader.run(node, "long", list(finding))
            if not rounds:
                report("first use on a node", open_long_ms=long[0], open_short_ms=short[0], find_ms=found[0])
            times = [*map(statistics.mean, [long, short, found, [ripgrep_ms(own, text) for own in PHRASES]])]
            rounds.append([*times, times[0] / times[1], times[2] / times[3]])
        names = ["open_long_ms", "open_short_ms", "find_ms", "ripgrep_ms", "open_ratio", "find_ratio"]
        report("tools", **{name: spread([own[at] for own in rounds[1:]]) for at, name in enumerate(names)})


def stored(shared: Path) -> None:
    """All that the job writes, since its calls are erased when it ends."""
    with ExitStack() as cleanup:
        database, reader = Postgres(cleanup), Reader()
        node, _ = with_books(cleanup, shared, database, reader)

        def wal_kib(turns: int) -> float:
            before = database.wal_kib()
            reader.run(node, "long", opening(list(range(101, 100 + turns))))
            return database.wal_kib() - before

        rounds = [(wal_kib(3), wal_kib(30)) for _ in range(ROUNDS)]
        few, many = ([own[at] for own in rounds] for at in range(2))
        report("stored", kib_of_3=spread(few), kib_of_30=spread(many), ratio=spread([b / a for a, b in rounds]))
