"""Times takeovers, cancels, refusals and a database outage. Usage: timings.py BINARY POSTGRES_BIN_FOLDER

Linux only, and not as root, since it runs a Postgres of its own.
"""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from service import DIRECT, Service

OUTAGE_SECONDS = 30
MIB = 1 << 20


class Node:
    def __init__(self, role: str, settings: dict[str, str], log: Path, cleanup: ExitStack) -> None:
        command = [sys.argv[1], "serve", "--role", role, "--listen", "127.0.0.1:0"]
        self.log = log
        self.process = cleanup.enter_context(subprocess.Popen(command, env=settings, stderr=log.open("w")))
        cleanup.callback(self.process.kill)
        while "listening on" not in log.read_text():
            time.sleep(0.05)
        self.url = log.read_text().split("listening on ")[1].split()[0]

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def refusal(api: Node, name: str, path: str, body: bytes | Iterator[bytes], declared: int | None = None) -> None:
    connection, before = http.client.HTTPConnection(api.url.removeprefix("http://")), api.peak_mib()
    started = time.monotonic()
    # The service hangs up on a body that it will not read.
    with suppress(ConnectionError):
        connection.request("POST", path, body, {"content-length": str(declared)} if declared else {})
    status = connection.getresponse().status
    print(f"{name}: {status} in {time.monotonic() - started:.2f} s, peak memory +{api.peak_mib() - before} MiB")


def refusals(api: Node) -> None:
    subtasks = [{"id": f"s{n}", "description": "Q"} for n in range(20_000)]
    refusal(api, "query of 500,000 characters", "/v1/jobs", json.dumps({"query": "x" * 500_000}).encode())
    refusal(api, "20,000 subtasks", "/v1/jobs", json.dumps({"query": "Q", "plan": {"subtasks": subtasks}}).encode())
    for name, path in [("request", "/v1/jobs"), ("upload", "/v1/collections/notes/documents")]:
        refusal(api, f"{name} of 10 GiB, declared", path, b"", 10_240 * MIB)
        refusal(api, f"{name} of 10 GiB, in chunks", path, (b" " * MIB for _ in range(10_240)))


def measure(folder: Path, cleanup: ExitStack) -> None:
    def postgres(program: str, *arguments: str) -> None:
        subprocess.check_output([Path(sys.argv[2]) / program, "-D", folder / "data", *arguments])

    start = ("pg_ctl", "start", "-l", str(folder / "postgres.log"), "-o", f"-h '' -k {folder}")
    postgres("initdb", "--username=inquiro", "--auth=trust")
    postgres(*start)
    cleanup.callback(postgres, "pg_ctl", "stop")
    # A model that never answers. Each connection to it is one call.
    model = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    settings = {
        "DATABASE_URL": f"postgres://inquiro@localhost/postgres?host={folder}",
        "INQUIRO_DATA_DIR": str(folder),
        "INQUIRO_ENCODERS": "off",
        "INQUIRO_MODEL": "openai:silent",
        "INQUIRO_MODEL_BASE_URL": f"http://127.0.0.1:{model.getsockname()[1]}/v1",
    }
    api, worker = (Node(role, settings, folder / role, cleanup) for role in ["api", "worker"])
    Service(api.url).collect("notes", [{"text": "The lamp is electric."}])
    request = json.dumps({"query": "What is the lamp?", "sources": {"collections": ["notes"]}}).encode()
    job = json.load(DIRECT.open(f"{api.url}/v1/jobs", request))
    calls = [model.accept()[0]]
    for stop in [signal.SIGKILL, signal.SIGTERM] * 3:
        leaving, worker = worker, Node("worker", settings, folder / f"worker{len(calls)}", cleanup)
        started = time.monotonic()
        leaving.process.send_signal(stop)
        calls.append(model.accept()[0])
        print(f"takeover after {stop.name}: {time.monotonic() - started:.2f} s")

    before = [(node.cpu_seconds(), node.log.read_text().count("\n")) for node in [api, worker]]
    postgres("pg_ctl", "stop")
    time.sleep(OUTAGE_SECONDS)
    postgres(*start)
    call = model.accept()[0]
    for name, node, (cpu, lines) in zip(["api", "worker"], [api, worker], before, strict=True):
        logged = node.log.read_text().count("\n") - lines
        print(f"{OUTAGE_SECONDS} s outage, {name}: {logged} log lines, {node.cpu_seconds() - cpu:.2f} s of CPU")

    started = time.monotonic()
    DIRECT.open(f"{api.url}/v1/jobs/{job['id']}/cancel", b"")
    while call.recv(MIB):
        pass
    print(f"cancel drops the call in {time.monotonic() - started:.2f} s")
    refusals(api)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        measure(Path(name), stack)
