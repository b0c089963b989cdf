"""Measures the memory that large uploads take, under a cap of 4 GiB. Usage: uploads.py BINARY

Each goes to a new node, which is then asked a question, so that the upload is indexed too. Memory is the resident
size of the node and its parsers together, sampled every 10 ms, over that of the node after one small job.
"""

import json
import random
import resource
import sys
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from service import DIRECT, Service, running

CAP = 4 << 30
SETTINGS = {"INQUIRO_ENCODERS": "off", "INQUIRO_FETCH_ALLOW": "127.0.0.1"}
QUESTION = "What did respondent 77 say of statement 12?"


def survey(size: int, header_chars: int) -> bytes:
    rng = random.Random(1)
    names = [f"Statement {n} {'do you agree ' * header_chars}"[:header_chars] for n in range(99)]
    rows = (f"respondent {n}," + ",".join(rng.choices("12345", k=99)) for n in range((size - 99 * header_chars) // 215))
    return "\n".join([",".join(["Who", *names]), *rows]).encode()


def notes(count: int) -> bytes:
    return "".join(json.dumps({"id": n, "text": f"Note {n}."}) + "\n" for n in range(count)).encode()


def resident(pid: int) -> int:
    total = 0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
        for task in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in task.read_text().split():
                if b"extract-document" in Path(f"/proc/{child}/cmdline").read_bytes():
                    total += resident(int(child))
    return total


@contextmanager
def measured(what: str, service: Service, idle: int, size: int) -> Iterator[None]:
    peak, done, start = [idle], threading.Event(), time.monotonic()

    def sample() -> None:
        while not done.wait(0.01):
            peak[0] = max(peak[0], resident(service.pid))

    threading.Thread(target=sample, daemon=True).start()
    yield
    done.set()
    used = peak[0] - idle
    print(f"  {what}: {time.monotonic() - start:.1f} s, {used / 1e6:.0f} MB, {used / size:.1f}x the upload")


def post(service: Service, body: bytes, kind: str) -> str:
    if kind == "csv":
        head = b'--part\r\nContent-Disposition: form-data; name="file"; filename="survey.csv"\r\n\r\n'
        body, kind = head + body + b"\r\n--part--\r\n", "multipart/form-data; boundary=part"
    request = urllib.request.Request(f"{service.url}/v1/collections/c/documents", body, {"content-type": kind})
    try:
        return f"{json.load(DIRECT.open(request))['changed']} stored"
    except urllib.error.HTTPError as error:
        return f"{error.code} {json.load(error)['detail']}"


def serve(body: bytes) -> str:
    class File(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path.endswith(".csv") else 404)
            self.send_header("content-type", "text/csv")
            self.end_headers()
            self.wfile.write(body if self.path.endswith(".csv") else b"")

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), File)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/survey.csv"


def measure(name: str, body: bytes, kind: str) -> None:
    print(f"{name}, {len(body) / 1e6:.1f} MB")
    with running(sys.argv[1], SETTINGS) as service:
        resource.prlimit(service.pid, resource.RLIMIT_AS, (CAP, CAP))
        service.collect("c", [{"text": "A first note."}])
        service.research({"query": QUESTION, "sources": {"collections": ["c"]}})
        idle = resident(service.pid)
        if kind != "fetched":
            with measured("upload", service, idle, len(body)):
                print(" ", post(service, body, kind))
        sources = {"urls": [serve(body)]} if kind == "fetched" else {"collections": ["c"]}
        with measured("job", service, idle, len(body)):
            print(" ", service.research({"query": QUESTION, "sources": sources})["status"])


if __name__ == "__main__":
    measure("A survey of 100 columns", survey(40_000_000, 80), "csv")
    measure("The same, fetched", survey(30_000_000, 80), "fetched")
    measure("Long headers, fetched", survey(450_000, 2000), "fetched")
    measure("2,000,000 notes", notes(2_000_000), "application/x-ndjson")
    measure("100,000 notes", notes(100_000), "application/x-ndjson")
