"""The peers' two workloads, on their engines and on ours."""

import json
import os
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from machine import RELEASE, Postgres, await_port, cpu_seconds, memory_mib, report, started

STUB_PORT = 18080
PEERS_PYTHON = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "inquiro-dev/peers/bin/python")


def peers(shared: Path) -> None:
    runs = [
        f"{peer}:{mode}"
        for peer in ["langgraph", "dbos-tuned"]
        for mode in ["throughput", "latency", "skewed", "memory"]
    ]
    subprocess.run([shared / "peers/run", *runs, "langgraph-subgraphs:skewed"], check=True)


def stub_stat(name: str) -> int:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return int(json.load(direct.open(f"http://127.0.0.1:{STUB_PORT}/stats"))[name])


class Engine:
    def __init__(self, cleanup: ExitStack, *tenant_cap: str) -> None:
        self.database = Postgres(cleanup)
        command = [str(RELEASE / "examples/diamond"), self.database.url, f"http://127.0.0.1:{STUB_PORT}", *tenant_cap]
        self.process = cleanup.enter_context(started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def begin(self, shape: str, clients: int, seconds: int) -> None:
        print(shape, clients, seconds, file=self.process.stdin, flush=True)

    def run(self, shape: str, clients: int, seconds: int) -> list[float]:
        self.begin(shape, clients, seconds)
        assert self.process.stdout
        return list(json.loads(self.process.stdout.readline()))

    def totals(self) -> dict[str, float]:
        return {
            "engine_cpu_ms": cpu_seconds(self.process.pid) * 1000,
            "store_cpu_ms": cpu_seconds(self.database.pid) * 1000,
            "calls_job": stub_stat("calls"),
            "pg_write_tx_job": self.database.transactions(),
            "wal_kb_job": self.database.wal_kib(),
        }


@contextmanager
def fresh_engine(*tenant_cap: str) -> Iterator[Engine]:
    with ExitStack() as cleanup:
        yield Engine(cleanup, *tenant_cap)


def ours_through_admission(shared: Path) -> None:
    """Under a cap on a tenant's running jobs, even one that is never reached, no job starts where it is accepted."""
    ours(shared, "1000000")


def ours(shared: Path, *tenant_cap: str) -> None:
    """It needs the Python environment that the part `peers` makes, for their stub."""
    with started([str(PEERS_PYTHON), "-B", str(shared / "peers/stub.py")], stdout=subprocess.DEVNULL):
        await_port(STUB_PORT)
        for mode, shape, clients, seconds in [
            ("throughput", "diamond", 32, 10),
            ("latency", "diamond", 1, 10),
            ("skewed", "skewed", 1, 7),
        ]:
            with fresh_engine(*tenant_cap) as engine:
                engine.run(shape, clients, 1)
                before, start = engine.totals(), time.perf_counter()
                times = engine.run(shape, clients, seconds)
                wall = time.perf_counter() - start
                each = {name: (total - before[name]) / len(times) for name, total in engine.totals().items()}
                report(mode, jobs=len(times), jobs_s=len(times) / wall, p50_ms=statistics.median(times) * 1000, **each)
        with fresh_engine(*tenant_cap) as engine:
            engine.begin("waiting", 1000, 5)
            while stub_stat("waiting") < 1000 and engine.process.poll() is None:
                time.sleep(0.1)
            time.sleep(1)
            report("memory", waiting=stub_stat("waiting"), loaded_rss_mb=memory_mib(engine.process.pid))
