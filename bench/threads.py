"""Asks two threads about an earnings release, and prints what each turn cost. Usage: threads.py URL COLLECTION

The collection must hold Ulta Beauty's release for the fourth quarter of fiscal 2022, beside other companies' filings.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from service import DIRECT

# Each turn names the place of its parent.
THREADS: list[list[tuple[int | None, str]]] = [
    [
        (None, "What were Ulta Beauty's net sales and operating income in the fourth quarter of fiscal 2022?"),
        (0, "What share of sales was that income?"),
        (1, "What was the gross profit in that quarter?"),
        (2, "And how many stores did it have at the end?"),
        (0, "In German, please"),
    ],
    [
        (None, "How did Ulta Beauty do in fiscal 2022, and what does it expect for fiscal 2023? About 350 words."),
        (0, "What sales does it expect?"),
        (0, "Make it shorter"),
        (2, "As a table"),
    ],
]


def call(path: str, body: Any = None) -> Any:
    return json.load(DIRECT.open(f"{sys.argv[1]}/v1/{path}", body and json.dumps(body).encode()))


def ask(turns: list[tuple[int | None, str]]) -> str:
    ids: list[str] = []
    said = ""
    for parent, query in turns:
        place = {"sources": {"collections": [sys.argv[2]]}} if parent is None else {"parent": ids[parent]}
        ids.append(call("jobs", {"query": query, **place})["id"])
        usage = call(f"jobs/{ids[-1]}?wait=3600")["usage"]
        report = call(f"jobs/{ids[-1]}/report")
        cost = f"{usage['model_calls']} calls, {usage['searches']} searches, {report['words']} words"
        said += f"=== {query} ({cost}, {len(report['removed_claims'])} removed)\n{report['markdown']}\n"
    return said


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        print(*pool.map(ask, THREADS))
