"""Scores the text that inquiro stores for saved web pages. Usage: extraction.py BINARY DATA_FOLDER

Each page is served from loopback as a web server would send it, and read by a job through `sources.urls`.
"""

import gzip
import json
import re
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

from service import Service, running


def stored_text(service: Service, url: str) -> str:
    job = service.research({"query": "the page", "sources": {"urls": [url]}, "max_iterations": 1})
    if job["status"] != "completed":
        return ""
    sources = service.get(f"/v1/jobs/{job['id']}/report")["sources"]
    return str(service.get(f"/v1/jobs/{job['id']}/sources/{sources[0]['id']}")["text"]) if sources else ""


def serve_pages(data: Path) -> str:
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            file = data / self.path.lstrip("/")
            body = gzip.decompress(file.read_bytes()) if file.is_file() else b""
            self.send_response(200 if body else 404)
            # article-extraction was saved as UTF-8, whatever its pages declare. The other set is raw bytes.
            charset = "; charset=utf-8" if "article-extraction" in self.path else ""
            self.send_header("content-type", f"text/html{charset}")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall)


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(1, len(words) - 3)) if words)


def score_articles(service: Service, site: str, data: Path) -> None:
    precisions, recalls = [], []
    for name, gold in json.loads((data / "article-extraction/ground-truth.json").read_text()).items():
        found = shingles(stored_text(service, f"{site}/article-extraction/html/{name}.html.gz"))
        wanted = shingles(gold["articleBody"])
        shared = (found & wanted).total()
        precisions.append(shared / max(1, found.total()))
        recalls.append(shared / max(1, wanted.total()))
    print(f"article-extraction: n={len(recalls)} F1={f1(mean(precisions), mean(recalls)):.4f}")


def score_snippets(service: Service, site: str, data: Path) -> None:
    pages = [json.loads(line) for line in (data / "trafilatura-eval/dev.jsonl").read_text().split("\n") if line]
    hits = wanted = strays = 0
    for page in pages:
        text = " ".join(stored_text(service, f"{site}/trafilatura-eval/{page['file']}").split())
        hits += sum(" ".join(snippet.split()) in text for snippet in page["with"])
        strays += sum(" ".join(snippet.split()) in text for snippet in page["without"])
        wanted += len(page["with"])
        if garbled := len(re.findall("\ufffd|Ã[\x80-\xbf]", text)):
            print(f"  {page['file']}: {garbled} garbled characters")
    print(f"trafilatura-eval: n={len(pages)} F1={f1(hits / (hits + strays), hits / wanted):.4f}")


def main() -> None:
    data = Path(sys.argv[2])
    site = serve_pages(data)
    settings = {"INQUIRO_FETCH_ALLOW": "127.0.0.1/32", "INQUIRO_WIKIPEDIA_URL": site, "INQUIRO_ENCODERS": "off"}
    with running(sys.argv[1], settings) as service:
        score_articles(service, site, data)
        score_snippets(service, site, data)


if __name__ == "__main__":
    main()
