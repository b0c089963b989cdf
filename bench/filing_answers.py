"""Asks FinanceBench questions of running services that have a model, and the 35 filings in the collection `filings`.

Usage: filing_answers.py DATA_FOLDER SEED SERVICE_URL...

Twenty questions are drawn by the seed, and five more are asked without their company's files. Each job is written as a
line of JSON, with its gold answer, for a judge to label. The services take the questions in turn.
"""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

from finding import Question, company
from service import Service


def ask(service: Service, asked: Question, documents: list[str] | None) -> dict[str, Any]:
    sources = {"collections": ["filings"]} | ({"documents": documents} if documents else {})
    job = service.research({"query": asked["question"], "sources": sources})
    while job["status"] in ("queued", "running"):
        job = service.get(f"/v1/jobs/{job['id']}?wait=600")
    report = service.get(f"/v1/jobs/{job['id']}/report") if job["status"] == "completed" else None
    return {"asked": asked, "has_its_files": documents is None, "job": job, "report": report}


def main() -> None:
    data, rng = Path(sys.argv[1]) / "financebench", random.Random(int(sys.argv[2]))
    questions = [json.loads(line) for line in (data / "dev.jsonl").read_text().splitlines()]
    files = sorted(file.name for file in (data / "pdfs").iterdir())
    drawn = rng.sample(questions, 20)
    jobs: list[tuple[Question, list[str] | None]] = [(asked, None) for asked in drawn]
    for asked in rng.sample([own for own in questions if own not in drawn], 5):
        jobs.append((asked, [file for file in files if company(file) != company(asked["document"])]))
    with ThreadPoolExecutor(len(jobs)) as pool:
        for result in pool.map(lambda url, own: ask(Service(url), *own), cycle(sys.argv[3:]), jobs):
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
