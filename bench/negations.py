"""How many negated claims a real verifier stops. Usage: negations.py BINARY DATA_FOLDER VERIFIER_BASE_URL MODEL_NAME

A scripted researcher or writer turns one "is" or "was" of a true sentence into its negation. Only the verifier's
prompts go to the real model. True claims in other words show how often it rejects what it should accept.
"""

import json
import re
import sys
import threading
import urllib.request
from collections import Counter
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from derive_sets import read
from service import DIRECT, running

KINDS = ["negated by the researcher", "negated by the writer", "true"]
CASES_PER_KIND = 25
DEFINITION = re.compile(r"(?P<verb> (?:is|was) )an? [\w ,-]{20,120}\.(?= [A-Z])")


@dataclass
class Case:
    kind: str
    title: str
    sentence: str
    claim: str


def cases(data: Path) -> list[Case]:
    found: list[Case] = []
    for row in read(data / "hotpotqa/corpus.jsonl"):
        title, text = row["title"], row["text"]
        match = DEFINITION.match(text, len(title)) if text.startswith(title) and "." not in title else None
        if match and len(found) < CASES_PER_KIND * len(KINDS):
            kind, sentence, verb = KINDS[len(found) % len(KINDS)], text[: match.end()], match["verb"]
            claim = sentence.replace(verb, f"{verb}known as " if kind == "true" else f"{verb}not ", 1)
            found.append(Case(kind, title, sentence, claim))
    return found


class Script(BaseHTTPRequestHandler):
    case: Case

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        system, *_, user = (message["content"] for message in json.loads(body)["messages"])
        is_real = '"supported":' in system and f"Claim: {self.case.claim}" in user
        choice = {"message": {"content": json.dumps(self.scripted(system))}, "finish_reason": "stop"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(real_reply(body) if is_real else json.dumps({"choices": [choice]}).encode())

    def scripted(self, system: str) -> dict[str, Any]:
        case = self.case
        found = case.sentence if case.kind == "negated by the writer" else case.claim
        replies: dict[str, dict[str, Any]] = {
            "sentences": {"findings": [{"sentences": [1], "claim": found}]},
            "supported": {"supported": True, "relevant": True},
            "sections": {"sections": [{"claims": [{"text": case.claim, "findings": [1]}]}]},
            "gaps": {"coverage": 1},
        }
        return next((reply for key, reply in replies.items() if f'"{key}":' in system), {"text": ""})

    def log_message(self, *_: Any) -> None:
        pass


@cache
def real_reply(body: str) -> bytes:
    headers = {"content-type": "application/json"}
    whole = json.dumps(json.loads(body) | {"stream": False, "stream_options": None}).encode()
    return bytes(DIRECT.open(urllib.request.Request(f"{sys.argv[3]}/chat/completions", whole, headers)).read())


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Script)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {
        "INQUIRO_MODEL": f"openai:{sys.argv[4]}",
        "INQUIRO_MODEL_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
        "INQUIRO_MODEL_TEMPERATURE": "0",
        "INQUIRO_ENCODERS": "off",
    }
    stopped: Counter[str] = Counter()
    with running(sys.argv[1], settings) as service:
        for case in cases(Path(sys.argv[2])):
            Script.case = case
            service.collect("case", [{"id": "only", "title": case.title, "text": case.sentence}])
            request = {"query": f"What is {case.title}?", "strategy": "direct", "depth": "quick"}
            job = service.research({**request, "sources": {"collections": ["case"]}})
            claims = service.get(f"/v1/jobs/{job['id']}/report")["claims"]
            is_delivered = any(claim["text"] == case.claim for claim in claims)
            stopped[case.kind] += not is_delivered
            if is_delivered != (case.kind == "true"):
                print(f"{'delivered' if is_delivered else 'stopped'}: {case.claim}", flush=True)
    for kind in KINDS:
        print(f"{kind}: {stopped[kind]} of {CASES_PER_KIND} stopped")


if __name__ == "__main__":
    main()
