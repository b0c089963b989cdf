"""Scores search and `builtin` on FinanceBench's filings. Usage: finding.py BINARY DATA_FOLDER ENCODERS [--renamed]

ENCODERS is `off`, or the folder of the models. With --renamed the files are called 1.pdf, 2.pdf and so on.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

from service import Service, running

Question = dict[str, Any]


def company(file: str) -> str:
    return file.split("_")[0]


def show(**shares: list[bool]) -> None:
    for name, met in shares.items():
        print(f"{name}: {mean(met or [0]):.1%} ({sum(met)} of {len(met)})", flush=True)


def search(service: Service, collection: str, questions: list[Question], files: dict[str, str]) -> None:
    """`files` gives each document's real name by its id."""
    documents, pages = [], []
    for asked in questions:
        hits = service.post("/v1/search", {"query": asked["question"], "collections": [collection]})["items"]
        found = [(files[hit["document_id"]], hit["page"]) for hit in hits]
        documents.append(asked["document"] in list(dict.fromkeys(file for file, _ in found))[:3])
        pages.append(any((asked["document"], page) in found for page in asked["pages"]))
    show(right_document_among_three=documents, right_page_among_ten=pages)


def research(service: Service, asked: Question, **sources: list[str]) -> tuple[Any, Any]:
    job = service.research({"query": asked["question"], "sources": sources})
    return job, service.get(f"/v1/jobs/{job['id']}/report")


def answer(service: Service, collection: str, questions: list[Question], files: dict[str, str]) -> None:
    claimed, cited, own, covered = [], [], [], []
    for asked in questions:
        job, report = research(service, asked, collections=[collection])
        names = {source["id"]: files[source["document_id"]] for source in report["sources"]}
        places = {one["id"]: (names[one["source_id"]], one["page"]) for one in report["citations"]}
        gold = [(asked["document"], page) for page in asked["pages"]]
        right = {number for number, place in places.items() if place in gold}
        claimed.append(any(right & set(claim["citations"]) for claim in report["claims"]))
        cited.append(bool(right))
        own += [company(file) == company(asked["document"]) for file, _ in places.values()]
        covered += [claimed[-1]] if job["coverage"] >= 0.5 else []
    show(
        a_claim_cites_a_right_page=claimed,
        a_claim_or_a_nearest_passage_does=cited,
        citations_from_the_company=own,
        covered_reports_that_claim_a_right_page=covered,
    )


def answer_without(service: Service, collection: str, questions: list[Question], files: dict[str, str]) -> None:
    """Each question's scope leaves out the files of its company."""
    declined = []
    for asked in questions:
        others = [own for own, file in files.items() if company(file) != company(asked["document"])]
        job, report = research(service, asked, collections=[collection], documents=others)
        declined.append(not report["claims"] and job["coverage"] < 0.5)
    show(declined_without_the_companys_files=declined)


def await_vectors(service: Service, collection: str) -> None:
    service.post("/v1/search", {"query": "revenue", "collections": [collection]})
    while (made := service.get(f"/v1/collections/{collection}").get("embedding")) and made["done"] < made["total"]:
        time.sleep(1)


def main() -> None:
    binary, data, encoders = sys.argv[1], Path(sys.argv[2]) / "financebench", sys.argv[3]
    questions = [json.loads(line) for line in (data / "dev.jsonl").read_text().splitlines()]
    names = sorted(file.name for file in (data / "pdfs").iterdir())
    files = {f"{number}.pdf" if "--renamed" in sys.argv else name: name for number, name in enumerate(names, 1)}
    with tempfile.TemporaryDirectory() as folder, running(binary, {"INQUIRO_ENCODERS": encoders}) as service:
        for own, name in files.items():
            shutil.copy(data / "pdfs" / name, Path(folder, own))
        subprocess.run([binary, "docs", "add", "filings", folder], env={"INQUIRO_URL": service.url}, check=True)
        start = time.perf_counter()
        await_vectors(service, "filings")
        print(f"indexed, with any vectors, in {time.perf_counter() - start:.0f} s")
        search(service, "filings", questions, files)
        answer(service, "filings", questions, files)
        answer_without(service, "filings", questions, files)


if __name__ == "__main__":
    main()
