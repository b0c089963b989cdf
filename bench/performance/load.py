"""Many jobs at once, many jobs stored, and several workers."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from jobs import FIVE_SUBTASKS, things, with_buoys
from machine import Node, Postgres, cpu_seconds, memory_mib, percentile, report
from stand_ins import StandIns

RUNNING, QUEUED, STORED = 2000, 8000, 100_000
WINDOW_SECONDS = 10

COPY_THE_JOB = f"""
    create temp table copies as select gen_random_uuid() id from generate_series(2, {STORED});
    insert into jobs select new.* from jobs, copies, jsonb_populate_record(jobs, to_jsonb(copies)) new;
    insert into events select id, tenant, seq, record from copies, events;
    insert into subtasks select id, tenant, position, record from copies, subtasks;
    analyze;
    checkpoint
"""


def cores_used(pids: list[int], seconds: float) -> list[float]:
    before = [cpu_seconds(pid) for pid in pids]
    time.sleep(seconds)
    return [round((cpu_seconds(pid) - earlier) / seconds, 4) for pid, earlier in zip(pids, before, strict=True)]


def capacity(_: Path) -> None:
    with ExitStack() as cleanup:
        database, stand_ins = Postgres(cleanup), StandIns(3600)
        node = Node(cleanup, database, max_running_jobs=str(RUNNING), **stand_ins.settings)
        time.sleep(1)
        report("idle", node_and_postgres_cores=cores_used([node.pid, database.pid], 2 * WINDOW_SECONDS))
        ids = [node.call("jobs", FIVE_SUBTASKS)["id"] for _ in range(RUNNING + QUEUED)]
        while stand_ins.waiting < RUNNING:
            time.sleep(0.1)
        polls: list[float] = []
        until = time.monotonic() + WINDOW_SECONDS
        while time.monotonic() < until:
            polls.append(node.timed(f"jobs/{ids[len(polls) * 7 % len(ids)]}"))
            time.sleep(0.002)
        wal = database.wal_kib()
        cores = cores_used([node.pid, database.pid], WINDOW_SECONDS)
        report(
            "capacity",
            waiting=stand_ins.waiting,
            queued=int(database.run("select count(*) from jobs where status = 'queued'")),
            peak_mib=memory_mib(node.pid, "VmHWM"),
            connections=int(
                database.run("select count(*) - 1 from pg_stat_activity where backend_type = 'client backend'")
            ),
            polls=len(polls),
            poll_p99_ms=percentile(polls, 0.99),
            renewal_wal_kib_s=(database.wal_kib() - wal) / WINDOW_SECONDS,
            node_and_postgres_cores=cores,
        )


def history(_: Path) -> None:
    """Both databases are asked in turn, so that a slow moment of the machine falls on both."""
    with ExitStack() as cleanup:
        databases = [Postgres(cleanup), Postgres(cleanup)]
        with ExitStack() as first:
            Node(first, databases[1], **StandIns(0).settings).research({"query": "What is the tower?"})
        databases[1].run(COPY_THE_JOB)
        nodes = [Node(cleanup, database, "api") for database in databases]
        times: dict[str, list[list[float]]] = {name: [[], []] for name in ["submit", "poll", "list"]}
        known = [[node.call("jobs", FIVE_SUBTASKS)["id"] for _ in range(20)] for node in nodes]
        for turn in range(400):
            for at, node in enumerate(nodes):
                times["submit"][at].append(node.timed("jobs", FIVE_SUBTASKS))
                times["poll"][at].append(node.timed(f"jobs/{known[at][turn % 20]}"))
                times["list"][at].append(node.timed("jobs?limit=20"))
        for name, (empty, full) in times.items():
            empty_ms, full_ms = statistics.median(empty), statistics.median(full)
            report(f"history, {name}", empty_ms=empty_ms, full_ms=full_ms, ratio=full_ms / empty_ms)


def workers(_: Path) -> None:
    with ExitStack() as cleanup:
        database, stand_ins = Postgres(cleanup), StandIns(0.2)
        api = Node(cleanup, database, "api", **stand_ins.settings)
        request = {"query": f"What is the {things(1)[0]}?", "sources": with_buoys(api, 1)}
        finished = "select count(*) from jobs where status = 'completed'"
        for _job in range(1200):
            api.call("jobs", request)
        rates = []
        for added in [1, 2]:
            for _worker in range(added):
                Node(cleanup, database, "worker", max_running_jobs="10", **stand_ins.settings)
            time.sleep(2)
            before, start = int(database.run(finished)), time.monotonic()
            time.sleep(1.5 * WINDOW_SECONDS)
            rates.append((int(database.run(finished)) - before) / (time.monotonic() - start))
        report("workers", one_jobs_s=rates[0], three_jobs_s=rates[1], ratio=rates[1] / rates[0])


def batch(_: Path) -> None:
    """Five fields of each of 1,000 documents, under one budget."""
    fields, count, tokens = ["depth", "crane", "owner", "berth", "light"], 1000, 20_000_000
    with ExitStack() as cleanup:
        database = Postgres(cleanup)
        node = Node(cleanup, database, **StandIns(0).settings)
        node.call("collections/piers", method="PUT")
        texts = [" ".join(f"The {field} is Mark{number}." for field in fields) for number in range(count)]
        node.call("collections/piers/documents", [{"id": str(n), "text": text} for n, text in enumerate(texts)])
        schema = {"properties": {field: {"type": "string"} for field in fields}}
        each = {"query": "Describe this pier", "sources": {"collections": ["piers"]}, "output_schema": schema}
        start, done, memory = time.perf_counter(), 0, dict[int, int]()
        with ThreadPoolExecutor() as pool:
            settings = {"budget": {"tokens": tokens}, "for_each_document": each}
            put = pool.submit(node.call, "batches/piers", settings, "PUT")
            while done < count and not (put.done() and put.exception()):
                time.sleep(0.25)
                done = int(database.run("select count(finished_at) from jobs"))
                memory.setdefault(done // 200 * 200, round(memory_mib(node.pid)))
            put.result()
        state = node.call("batches/piers")
        seconds, right, cursor = time.perf_counter() - start, 0, ""
        while cursor is not None:
            page = node.call("batches/piers/results" + (cursor and f"?cursor={cursor}"))
            cursor = page["next_cursor"]
            for row in page["items"]:
                value = f"Mark{row['metadata']['document']}"
                right += sum(cell["value"] == value and bool(cell["citations"]) for cell in row["rows"][0])
        spent = state["usage"]["input_tokens"] + state["usage"]["output_tokens"]
        report("batch", seconds=seconds, cells_right=right, tokens=spent, budget=tokens, mib_by_rows_done=memory)
