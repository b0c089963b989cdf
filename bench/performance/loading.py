"""From files to an answer: beside Poppler, LlamaIndex and another tenant, and over an unchanged folder."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from os import cpu_count
from pathlib import Path

from machine import LONG_ROUNDS, RELEASE, Node, Postgres, cpu_seconds, percentile, report, spread, tree_mib

ROUNDS = 3
FILES = 10_000
LLAMAINDEX = """
import sys
from llama_index.core import SimpleDirectoryReader
from llama_index.core.node_parser import SentenceSplitter
from llama_index.retrievers.bm25 import BM25Retriever
nodes = SentenceSplitter().get_nodes_from_documents(SimpleDirectoryReader(sys.argv[1]).load_data())
assert BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=10).retrieve(sys.argv[2])
"""


def filings_and_question(shared: Path) -> tuple[Path, str]:
    first = (shared / "data/financebench/dev.jsonl").read_text().splitlines()[0]
    return shared / "data/financebench/pdfs", json.loads(first)["question"]


def alone(data: str) -> dict[str, str]:
    return {"PATH": "/usr/bin:/bin", "INQUIRO_DATA_DIR": data, "INQUIRO_ENCODERS": "off", "INQUIRO_OFFLINE": "1"}


def poppler_seconds(folder: Path) -> float:
    def convert(file: Path) -> None:
        subprocess.run(["pdftotext", "-q", "-layout", file, "/dev/null"], check=True)

    start = time.perf_counter()
    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(convert, sorted(folder.iterdir(), key=lambda file: -file.stat().st_size)))
    return time.perf_counter() - start


def searchable(shared: Path) -> None:
    """With Tesseract, the pictures in the filings are read too, which Poppler does not do."""
    (folder, question), rounds = filings_and_question(shared), []
    for _ in range(ROUNDS):
        own = {"poppler": poppler_seconds(folder)}
        for name, path in [("without_ocr", "/nothing"), ("with_ocr", "/usr/bin")]:
            with ExitStack() as cleanup:
                database = Postgres(cleanup)
                node, start = Node(cleanup, database, path=path), time.perf_counter()
                node.command("docs", "add", "filings", str(folder))
                own[f"{name}_stored"] = time.perf_counter() - start
                assert node.call("search", {"query": question, "collections": ["filings"]})["items"]
                own[name] = time.perf_counter() - start
                own[f"{name}_cpu"] = cpu_seconds(node.pid) + cpu_seconds(database.pid)
                own[f"{name}_ratio"] = own[name] / own["poppler"]
        rounds.append(own)
    report("searchable", **{name: spread([own[name] for own in rounds]) for name in rounds[0]})


def postgres_mib(variables: dict[str, str]) -> float:
    """The server that a command starts is not its child."""
    with suppress(OSError, LookupError, ValueError):
        return tree_mib(int(Path(variables["INQUIRO_DATA_DIR"], "postgres/data/postmaster.pid").read_text().split()[0]))
    return 0


def seconds_and_mib(command: list[str], variables: dict[str, str]) -> tuple[float, float]:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, tree_mib(process.pid) + postgres_mib(variables))
            time.sleep(0.1)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak


def first_answer(shared: Path) -> None:
    """Ours starts with no database, and its memory counts Postgres and the parsers. LlamaIndex does no OCR."""
    (folder, question), rounds = filings_and_question(shared), []
    ask = [str(RELEASE / "inquiro"), "ask", question, "--docs", str(folder)]
    for _ in range(LONG_ROUNDS):
        their_s, their_mib = seconds_and_mib([sys.executable, "-c", LLAMAINDEX, str(folder), question], {})
        own = {"llamaindex_s": their_s, "llamaindex_mib": their_mib}
        for name, path in [("without_ocr", "/nothing"), ("with_ocr", "/usr/bin:/bin")]:
            with tempfile.TemporaryDirectory() as data:
                seconds, mib = seconds_and_mib(ask, alone(data) | {"PATH": path})
            own |= {f"{name}_s": seconds, f"{name}_times_faster": their_s / seconds}
            own |= {f"{name}_mib": mib, f"{name}_share_of_memory": mib / their_mib}
        rounds.append(own)
    report("first answer", **{name: spread([own[name] for own in rounds]) for name in rounds[0]})


def neighbour(shared: Path) -> None:
    """One tenant polls and searches, alone and then while another loads the filings and has them indexed."""
    (folder, question), rounds = filings_and_question(shared), []
    for _ in range(ROUNDS):
        with ExitStack() as cleanup:
            node = Node(cleanup, Postgres(cleanup), path="/usr/bin")
            loader, node.key = node.new_key("loader"), node.new_key("reader")
            node.command("docs", "add", "rfcs", str(shared / "data/rust-rfcs"))
            job = node.research({"query": "What is a trait?", "sources": {"collections": ["rfcs"]}})[0]["id"]
            calls = {"poll": (f"jobs/{job}", None), "search": ("search", {"query": "trait", "collections": ["rfcs"]})}
            phases = []
            with ThreadPoolExecutor() as pool:
                load = ("search", question, "--docs", str(folder))
                for is_loading in [False, True]:
                    work = pool.submit(node.command, *load, key=loader) if is_loading else pool.submit(time.sleep, 3)
                    times: dict[str, list[float]] = {name: [] for name in calls}
                    while not work.done():
                        for name, call in calls.items():
                            times[name].append(node.timed(*call))
                            time.sleep(0.02)
                    work.result()
                    medians = {name: statistics.median(own) for name, own in times.items()}
                    phases.append(medians | {f"{name}_p95": percentile(own, 0.95) for name, own in times.items()})
            quiet, busy = phases
            rounds.append({f"{name}_ms": quiet[name] for name in quiet} | {n: busy[n] / quiet[n] for n in quiet})
    report("neighbour", **{name: spread([own[name] for own in rounds]) for name in rounds[0]})


def unchanged_folder(_: Path) -> None:
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            Path(folder, f"{number}.md").write_text(f"The mark of buoy {number} is {number * 7}.")
        # A file that has only just been written may change again within its timestamp.
        time.sleep(3)
        ask = [str(RELEASE / "inquiro"), "ask", "What is the mark of buoy 77?", "--docs", folder]
        first, second = (seconds_and_mib(ask, alone(data))[0] for _ in range(2))
        traced = ["strace", "-f", "--seccomp-bpf", "-e", "trace=open,openat", *ask]
        calls = subprocess.run(traced, env=alone(data), capture_output=True, text=True, check=True).stderr
        assert f'"{folder}"' in calls
        report("unchanged folder", first_s=first, second_s=second, files_opened=calls.count('.md", O_'))
