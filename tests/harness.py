"""The real binary with a private cluster, and loopback stand-ins for all that it calls."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from stub import Prompt, free_port

ROOT = Path(__file__).resolve().parent.parent
BINARY = str(Path(os.environ.get("BINARY", ROOT / "target/debug/inquiro")).resolve())
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PROVIDERS = ["WIKIPEDIA", "ARXIV", "OPENALEX", "BRAVE", "TAVILY", "EXA", "ENCODERS"]
FACTS = ["🗼 灯台 notes.\n\nThe tower is Skarn. It stands on a cape.", "The keeper of Skarn is Ilse Varn."]


def eventually(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Mock:
    """`answer(path, headers, body)` returns a status and a JSON value."""

    def __init__(self, answer, port=0):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, reply = answer(self.path, dict(self.headers), body)
                try:
                    self.send_response(status)
                    self.send_header("content-type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())
                except ConnectionError:
                    pass

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()


class Model(Mock):
    """The stub model. It holds back research on the questions that have any of the words in `held`."""

    def __init__(self):
        super().__init__(self.answer)
        self.replies, self.held, self.prompts = {}, set(), []

    def answer(self, _path, _headers, body):
        prompt = Prompt(body)
        self.prompts.append(prompt.text)
        while prompt.form == "research" and any(words in prompt.question for words in self.held.copy()):
            time.sleep(0.02)
        return 200, prompt.completion(self.replies)


class Service:
    def __init__(self, folder):
        self.folder, self.model, self.key, self.process = folder, Model(), None, None
        self.url = f"http://127.0.0.1:{free_port()}"
        nothing = Mock(lambda *_: (404, {}))
        self.variables = {
            "PATH": os.environ["PATH"],
            "INQUIRO_DATA_DIR": str(folder / "data"),
            "INQUIRO_ENCODERS": "off",
            "INQUIRO_MODEL": "openai:scripted",
            "INQUIRO_MODEL_BASE_URL": f"{self.model.url}/v1",
            **{f"INQUIRO_{name}_URL": nothing.url for name in PROVIDERS},
        }

    def start(self, command=None, **variables):
        self.variables |= variables
        command = command or [BINARY, "serve", "--listen", self.url.removeprefix("http://")]
        self.process = subprocess.Popen(command, env=self.variables, cwd=self.folder)
        eventually(self.is_ready)
        return self

    def is_ready(self):
        assert self.process.poll() is None, "the service ended"
        try:
            return DIRECT.open(f"{self.url}/readyz")
        except OSError:
            return None

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(60)

    def run(self, *arguments):
        done = subprocess.run([BINARY, *arguments], env=self.variables, cwd=self.folder, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def require_key(self, tenant="default"):
        self.key = self.run("keys", "create", "--tenant", tenant).decode().strip()
        return self.key

    def open(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        data = None if body is None else json.dumps(body).encode()
        return DIRECT.open(urllib.request.Request(self.url + path, data, headers, method=method))

    def call(self, path, body=None, method=None):
        return json.load(self.open(f"/v1/{path}", body, method))

    def collect(self, documents=FACTS, name="facts"):
        self.call(f"collections/{name}", method="PUT")
        whole = [own if isinstance(own, dict) else {"title": "Notes", "text": own} for own in documents]
        self.call(f"collections/{name}/documents", whole)
        return self

    def submit(self, query="Tell me about the tower and its keeper", **more):
        return self.call("jobs", {"query": query, "sources": {"collections": ["facts"]}, **more})["id"]

    def research(self, *query, **more):
        job = self.call(f"jobs/{self.submit(*query, **more)}?wait=60")
        assert job["status"] == "completed", job
        return job["id"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def node(page, name):
    return page.locator(f'[data-key="node-{name}"]')


def choose_files(page, files):
    """`files` are pairs of a name and its bytes."""
    page.get_by_label("Choose files").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files])


def planned(**things):
    """A plan whose subtasks each ask "What is the THING?"."""
    return {"subtasks": [{"id": id, "description": f"What is the {thing}?"} for id, thing in things.items()]}
