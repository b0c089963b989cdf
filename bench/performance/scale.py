"""`/v1/search` over 100,000 passages and over 1,000,000."""

import json
import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from machine import ROOT, ROUNDS, Node, Postgres, memory_mib, percentile, report, spread

SIZES = [100_000, 1_000_000]
PASSAGES_PER_DOCUMENT = 100
DOCUMENTS_PER_UPLOAD = 500


def sentences_and_questions(shared: Path) -> tuple[list[str], list[str]]:
    texts = [file.read_text() for file in sorted((shared / "data/rust-rfcs").rglob("*.md"))]
    for file in sorted((shared / "data/financebench/pdfs").iterdir()):
        texts.append(subprocess.check_output(["pdftotext", "-q", file, "-"], text=True))
    found = (own for text in texts for own in re.split(r"(?<=\.) ", " ".join(text.split())))
    sentences = sorted({own for own in found if re.fullmatch(r"[A-Z][^#|`*]{60,240}\.", own)})
    sets = [ROOT / "bench/rfc-facts.jsonl", shared / "data/financebench/dev.jsonl"]
    return sentences, [json.loads(line)["question"] for own in sets for line in own.read_text().splitlines()]


def documents(sentences: list[str], count: int) -> Iterator[dict[str, str]]:
    """Each passage is two real sentences drawn at random, under a heading of its own."""
    draw = random.Random(1)

    def phrase() -> str:
        return " ".join(draw.choice(sentences).split()[1:4])

    for number in range(count):
        passages = (f"## {phrase()}\n\n{' '.join(draw.sample(sentences, 2))}" for _ in range(PASSAGES_PER_DOCUMENT))
        yield {"id": f"d{number}", "title": phrase(), "text": "\n\n".join(passages)}


def loaded(cleanup: ExitStack, sentences: list[str], passages: int) -> Node:
    """A second node on the first one's data, so that its memory is that of searching alone."""
    database = Postgres(cleanup)
    first, start = Node(cleanup, database), time.perf_counter()
    first.call("collections/all", method="PUT")
    own = list(documents(sentences, passages // PASSAGES_PER_DOCUMENT))
    for at in range(0, len(own), DOCUMENTS_PER_UPLOAD):
        first.call("collections/all/documents", own[at : at + DOCUMENTS_PER_UPLOAD])
    first.call("search", {"query": "first", "collections": ["all"]})
    report(f"load of {passages}", seconds=time.perf_counter() - start, peak_mib=memory_mib(first.pid, "VmHWM"))
    return Node(cleanup, database, data_dir=first.variables["INQUIRO_DATA_DIR"])


def measure(shared: Path) -> None:
    sentences, questions = sentences_and_questions(shared)
    with ExitStack() as cleanup:
        nodes = [loaded(cleanup, sentences, passages) for passages in SIZES]

        def p95(node: Node) -> float:
            return percentile([node.timed("search", {"query": own, "collections": ["all"]}) for own in questions], 0.95)

        rounds = [[p95(node) for node in nodes] for _ in range(ROUNDS)]
        report(
            "search",
            questions=len(questions),
            small_p95_ms=spread([small for small, _ in rounds]),
            large_p95_ms=spread([large for _, large in rounds]),
            ratio=spread([large / small for small, large in rounds]),
            own_mib=[round(memory_mib(node.pid, "RssAnon")) for node in nodes],
            with_mapped_files_mib=[round(memory_mib(node.pid)) for node in nodes],
        )
