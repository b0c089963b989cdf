"""The real binary with a private cluster, and loopback stand-ins for all that it calls."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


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
    """Answers "What is the THING?" from "The THING is VALUE.". `replies` overrides it, form by form."""

    def __init__(self):
        super().__init__(self.answer)
        self.replies, self.held, self.prompts = {}, set(), []

    def answer(self, _path, _headers, body):
        request = json.loads(body)
        form, prompt = request["response_format"]["json_schema"]["name"], request["messages"][-1]["content"]
        question = prompt.rsplit("Question: ", 1)[-1].split("\n")[0]
        numbered = [(int(n), text) for n, text in re.findall(r"^\[(\d+)\] (.*)$", prompt, re.MULTILINE)]
        self.prompts.append(prompt)
        while form == "research" and any(words in question for words in self.held.copy()):
            time.sleep(0.02)
        reply = self.replies[form](question, numbered) if form in self.replies else careful(form, question, numbered)
        choice = {"message": {"content": json.dumps(reply)}, "finish_reason": "stop"}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": len(prompt) // 4, "completion_tokens": 40}}


def steps(*things):
    planned = [{"question": f"What is the {thing}?", "product": thing.split()[0], "scope": thing} for thing in things]
    return lambda *_: {"steps": planned, "complexity": 0.5}


def careful(form, question, numbered):
    opening = f"The {question.removeprefix('What is the ').removesuffix('?')} is "
    found = [(n, text) for n, text in numbered if text.startswith(opening)]
    findings = [{"sentences": [n], "claim": text, "answer": text[len(opening) : -1]} for n, text in found]
    claims = [{"text": text, "findings": [n], "kind": "fact"} for n, text in numbered]
    return {
        "plan": steps("tower", "keeper of #1")(),
        "research": {"findings": findings, "action": "finish"},
        "verdict": {"supported": True, "relevant": True},
        "reasoning": {"follows": True},
        "report": {"sections": [{"heading": "Findings", "claims": claims}], "answer": ""},
        "coverage": {"gaps": [], "coverage": 1},
        "clarify": {"ask": []},
        "outline": {"outline": []},
        "review": {"advice": []},
        "queries": {"queries": [f"{question} again"]},
        "rewrite": {"text": ""},
    }.get(form, {})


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
