"""Runs the service on a private cluster of its own, for the benchmarks to call."""

import json
import os
import subprocess
import tempfile
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Service:
    url: str
    pid: int = 0

    def get(self, path: str) -> Any:
        return json.load(DIRECT.open(self.url + path))

    def post(self, path: str, body: dict[str, Any]) -> Any:
        return json.load(DIRECT.open(self.url + path, json.dumps(body).encode()))

    def collect(self, name: str, documents: list[dict[str, str]]) -> None:
        DIRECT.open(urllib.request.Request(f"{self.url}/v1/collections/{name}", method="PUT"))
        DIRECT.open(f"{self.url}/v1/collections/{name}/documents", json.dumps(documents).encode())

    def research(self, request: dict[str, Any]) -> Any:
        job = self.post("/v1/jobs", request)
        return self.get(f"/v1/jobs/{job['id']}?wait=600")


@contextmanager
def running(binary: str, settings: dict[str, str]) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as data_dir:
        variables = {"PATH": os.environ["PATH"], "INQUIRO_DATA_DIR": data_dir, **settings}
        variables["INQUIRO_TENANT_REQUESTS_PER_SECOND"] = "0"
        command = [binary, "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr is not None
                url = next(line.split()[-1] for line in process.stderr if "listening on" in line)
                threading.Thread(target=process.stderr.read, daemon=True).start()
                yield Service(url, process.pid)
            finally:
                process.terminate()
