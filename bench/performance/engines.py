"""The peers' two workloads, on their engines and on ours."""

import json
import os
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from machine import RELEASE, ROUNDS, Postgres, await_port, cpu_seconds, memory_mib, report, spread, started

STUB_PORT = 18080
PEERS_PYTHON = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "inquiro-dev/peers/bin/python")
# Each mode's shape, clients and seconds.
LOADS = {"throughput": ("diamond", 32, 10), "latency": ("diamond", 1, 10), "skewed": ("skewed", 1, 7)}
SKEWED_PATH_MS = 1200
# Under a cap on a tenant's running jobs, even one that is never reached, no job starts where it is accepted.
OURS = {"inquiro": [], "inquiro, through admission": ["1000000"]}

Figures = dict[str, float]
# Of each mode, with the function that picks the better of two figures.
MEASURES: dict[str, dict[str, Callable[[Iterable[float]], float]]] = {
    "throughput": {"jobs_s": max, "cpu_ms": min, "store_cpu_ms": min, "pg_write_tx_job": min, "wal_kb_job": min},
    "latency": {"p50_ms": min, "pg_write_tx_job": min},
    "skewed": {"percent_over": min},
    "memory": {"loaded_rss_mb": min},
}


def run_peer(shared: Path, peer: str, mode: str) -> Figures:
    return dict(json.loads(subprocess.check_output([shared / "peers/run", f"{peer}:{mode}"])))


def stub_stat(name: str) -> int:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return int(json.load(direct.open(f"http://127.0.0.1:{STUB_PORT}/stats"))[name])


class Engine:
    def __init__(self, cleanup: ExitStack, tenant_cap: list[str]) -> None:
        self.database = Postgres(cleanup)
        command = [str(RELEASE / "examples/diamond"), self.database.url, f"http://127.0.0.1:{STUB_PORT}", *tenant_cap]
        self.process = cleanup.enter_context(started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def begin(self, shape: str, clients: int, seconds: int) -> None:
        print(shape, clients, seconds, file=self.process.stdin, flush=True)

    def run(self, shape: str, clients: int, seconds: int) -> list[float]:
        self.begin(shape, clients, seconds)
        assert self.process.stdout
        return list(json.loads(self.process.stdout.readline()))

    def totals(self) -> Figures:
        return {
            "engine_cpu_ms": cpu_seconds(self.process.pid) * 1000,
            "store_cpu_ms": cpu_seconds(self.database.pid) * 1000,
            "calls_job": stub_stat("calls"),
            "pg_write_tx_job": self.database.transactions(),
            "wal_kb_job": self.database.wal_kib(),
        }


def run_ours(shared: Path, tenant_cap: list[str], mode: str) -> Figures:
    """It needs the Python environment that a peer's first run makes, for their stub."""
    with ExitStack() as cleanup:
        stub = [str(PEERS_PYTHON), "-B", str(shared / "peers/stub.py")]
        cleanup.enter_context(started(stub, stdout=subprocess.DEVNULL))
        await_port(STUB_PORT)
        engine = Engine(cleanup, tenant_cap)
        if mode == "memory":
            engine.begin("waiting", 1000, 5)
            while stub_stat("waiting") < 1000 and engine.process.poll() is None:
                time.sleep(0.1)
            time.sleep(1)
            return {"loaded_rss_mb": memory_mib(engine.process.pid)}
        shape, clients, seconds = LOADS[mode]
        engine.run(shape, clients, 1)
        before, start = engine.totals(), time.perf_counter()
        times = engine.run(shape, clients, seconds)
        wall = time.perf_counter() - start
        each = {name: (total - before[name]) / len(times) for name, total in engine.totals().items()}
        assert each["calls_job"] == {"diamond": 8, "skewed": 6}[shape]
        return {"jobs_s": len(times) / wall, "p50_ms": statistics.median(times) * 1000, **each}


def figure(run: Figures, measure: str) -> float:
    if measure == "cpu_ms":
        return run["engine_cpu_ms"] + run["store_cpu_ms"]
    if measure == "percent_over":
        return (run["p50_ms"] / SKEWED_PATH_MS - 1) * 100
    return run[measure]


def compare(shared: Path) -> None:
    """The engines take turns, and each ratio is taken within one round, since a machine's speed drifts."""
    for mode, measures in MEASURES.items():
        peers = ["langgraph", "dbos-tuned", *(["langgraph-subgraphs"] if mode == "skewed" else [])]
        rounds = [
            {peer: run_peer(shared, peer, mode) for peer in peers}
            | {name: run_ours(shared, tenant_cap, mode) for name, tenant_cap in OURS.items()}
            for _ in range(ROUNDS)
        ]
        for measure, best in measures.items():
            figures = {name: [figure(runs[name], measure) for runs in rounds] for name in [*peers, *OURS]}
            bars = [best(figure(runs[peer], measure) for peer in peers) for runs in rounds]
            ratios = {
                f"{name}, ratio": [own / bar for own, bar in zip(figures[name], bars, strict=True)] for name in OURS
            }
            report(f"{mode}, {measure}", **{name: spread(values) for name, values in (figures | ratios).items()})
