"""A Postgres with its default settings, inquiro's nodes, and what the system says that they use."""

import http.client
import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from stub import free_port

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target/release"
ROUNDS = 5
# For the parts in which one takes ten minutes or more.
LONG_ROUNDS = 2


def report(measure: str, **figures: object) -> None:
    rounded = {name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps({"measure": measure, **rounded}), flush=True)


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def spread(values: list[float]) -> list[float]:
    """The median, the least and the most."""
    return [round(value, 2) for value in [statistics.median(values), min(values), max(values)]]


def cpu_seconds(pid: int) -> float:
    """With its children, those that have ended too."""
    total = 0.0
    for own in [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
        with suppress(OSError):
            total += sum(map(int, Path(f"/proc/{own}/stat").read_text().rsplit(")", 1)[1].split()[11:15]))
    return total / os.sysconf("SC_CLK_TCK")


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def tree_mib(pid: int) -> float:
    """With all its descendants. Memory that they share is counted once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) / 1024
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(tree_mib(int(child)) for children in lists for child in children.read_text().split())
    return 0


@contextmanager
def started(command: list[str], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def await_port(port: int) -> None:
    for _ in range(600):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on {port}")


class Postgres:
    """Over TCP on loopback, with fsync on, as the peers have it."""

    def __init__(self, cleanup: ExitStack) -> None:
        folder, port = cleanup.enter_context(tempfile.TemporaryDirectory()), free_port()
        programs = subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [f"{programs}/{program}", "-D", "db", *arguments]
            subprocess.run(command, cwd=folder, user=user, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8")
        run("pg_ctl", "-w", "-l", "db/log", "-o", f"-p {port} -h 127.0.0.1 -k ''", "start")
        cleanup.callback(run, "pg_ctl", "-m", "immediate", "stop")
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        self.pid = int(Path(folder, "db/postmaster.pid").read_text().split()[0])

    def run(self, sql: str) -> str:
        return subprocess.check_output(
            ["psql", self.url, "-qAt", "-v", "ON_ERROR_STOP=1", "-c", sql], text=True
        ).strip()

    def wal_kib(self) -> float:
        return int(self.run("select pg_current_wal_lsn() - '0/0'")) / 1024

    def transactions(self) -> int:
        return int(self.run("select pg_snapshot_xmax(pg_current_snapshot())"))


class Node:
    def __init__(self, cleanup: ExitStack, database: Postgres, role: str = "all", **settings: str) -> None:
        self.port, self.key = free_port(), ""
        self.variables = {
            "PATH": settings.pop("path", "/nothing"),
            "DATABASE_URL": database.url,
            "INQUIRO_DATA_DIR": cleanup.enter_context(tempfile.TemporaryDirectory()),
            "INQUIRO_ENCODERS": "off",
            "INQUIRO_FETCH_ALLOW": "127.0.0.1",
            "INQUIRO_TENANT_REQUESTS_PER_SECOND": "0",
            "INQUIRO_WIKIPEDIA_URL": f"http://127.0.0.1:{self.port}/nothing",
            "RUST_LOG": "warn",
            **{f"INQUIRO_{name.upper()}": value for name, value in settings.items()},
        }
        command = [str(RELEASE / "inquiro"), "serve", "--role", role, "--listen", f"127.0.0.1:{self.port}"]
        self.pid = cleanup.enter_context(started(command, env=self.variables)).pid
        await_port(self.port)
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.connection.request("GET", "/readyz")
        self.connection.getresponse().read()

    def call(self, path: str, body: object = None, method: str = "") -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        self.connection.request(method or ("POST" if data else "GET"), f"/v1/{path}", data, headers)
        reply = self.connection.getresponse()
        parsed = json.load(reply)
        if reply.status >= 300:
            raise RuntimeError(parsed)
        return parsed

    def command(self, *arguments: str, key: str = "") -> None:
        variables = {"INQUIRO_URL": f"http://127.0.0.1:{self.port}", "INQUIRO_API_KEY": key or self.key}
        variables["INQUIRO_DATA_DIR"] = self.variables["INQUIRO_DATA_DIR"]
        subprocess.run([RELEASE / "inquiro", *arguments], env=variables, capture_output=True, check=True)

    def new_key(self, tenant: str) -> str:
        command = [str(RELEASE / "inquiro"), "keys", "create", "--tenant", tenant]
        return subprocess.run(command, env=self.variables, capture_output=True, text=True, check=True).stdout.strip()

    def timed(self, path: str, body: object = None) -> float:
        """In milliseconds."""
        start = time.perf_counter()
        self.call(path, body)
        return (time.perf_counter() - start) * 1000

    def finish(self, job: str) -> Any:
        ended = self.call(f"jobs/{job}?wait=600")
        if ended["status"] != "completed":
            raise RuntimeError(ended)
        return ended

    def research(self, request: dict[str, Any]) -> tuple[Any, float]:
        """The completed job, and the seconds that its client waited."""
        start = time.perf_counter()
        return self.finish(self.call("jobs", request)["id"]), time.perf_counter() - start
