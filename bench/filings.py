"""Scores the text that inquiro stores of company filings against Poppler's. Usage: filings.py BINARY DATA_FOLDER [SEED]

It needs `pdftotext`. With a seed it also draws 50 cells of financial statements, to compare with their pages.
"""

import random
import re
import subprocess
import sys
import urllib.parse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from service import running

WORD = re.compile(r"[A-Za-z]{2,}")
FIGURE = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
AMOUNT = re.compile(r"[$( ]*[0-9][0-9.,]*[)% ]*")
STATEMENT = re.compile(
    r"^#* ?(condensed )?(consolidated )?(balance sheets?|(income|cash flows) statements?|statements? of [\w ’',()]+)$",
    re.IGNORECASE | re.MULTILINE,
)
CELLS_DRAWN = 50


def tokens(line: str) -> Counter[str]:
    return Counter(WORD.findall(line) + FIGURE.findall(line))


def is_row(line: str) -> bool:
    """A label, and then at least two figures that wide gaps set apart."""
    label, *cells = re.split(r"\s{2,}", line.strip())
    return label[:1].isalpha() and sum(bool(AMOUNT.fullmatch(cell)) for cell in cells) > 1


def kept(pages: list[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    """For each measure, how many of Poppler's the same stored page has, and how many there are."""
    found: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    for reference, stored in pages:
        for name, pattern in (("words", WORD), ("figures", FIGURE)):
            expected = Counter(pattern.findall(reference))
            found[name] += (expected & Counter(pattern.findall(stored))).total()
            wanted[name] += expected.total()
        lines = [tokens(line) for line in stored.split("\n")]
        rows = [tokens(line) for line in reference.split("\n") if is_row(line)]
        found["rows"] += sum(any(row <= line for line in lines) for row in rows)
        wanted["rows"] += len(rows)
    return {name: (found[name], wanted[name]) for name in ("words", "figures", "rows")}


def statement_cells(page: str) -> Iterator[str]:
    """Each figure of a page that is headed as a statement, with the header that it is stored under."""
    if not STATEMENT.search(page[:400]):
        return
    for table in re.findall(r"(?:^\|.*\n?)+", page, re.MULTILINE):
        header, _, *rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines()]
        for label, *cells in rows:
            for name, cell in zip(header[1:], cells, strict=False):
                if FIGURE.search(cell):
                    yield f"{label.strip()} | {cell.strip()} | under: {name.strip() or '(none)'}"


def stored_pages(document: Any) -> list[str]:
    return [f"{document['text'][page['start'] : page['end']]}\n{page['margins']}" for page in document["pages"]]


def main() -> None:
    files = sorted((Path(sys.argv[2]) / "financebench/pdfs").glob("*.pdf"))
    scores, cells = {}, []
    with running(sys.argv[1], {"INQUIRO_ENCODERS": "off", "INQUIRO_OFFLINE": "1"}) as service:
        load = [sys.argv[1], "docs", "add", "filings", str(files[0].parent)]
        subprocess.run(load, env={"INQUIRO_URL": service.url}, check=True)
        for file in files:
            pages = stored_pages(service.get(f"/v1/collections/filings/documents/{urllib.parse.quote(file.name)}"))
            reference = subprocess.check_output(["pdftotext", "-layout", file, "-"], text=True).split("\f")[:-1]
            scores[file.name] = kept(list(zip(reference, pages, strict=True)))
            print(file.name, *(f"{name} {part}/{whole}" for name, (part, whole) in scores[file.name].items()))
            for number, page in enumerate(pages, 1):
                cells += [f"{file.name} page {number}: {cell}" for cell in statement_cells(page)]
    for name in ("words", "figures"):
        shares = [100 * score[name][0] / score[name][1] for score in scores.values()]
        print(f"{name}: mean {mean(shares):.2f}%, worst file {min(shares):.2f}%")
    part, whole = (sum(score["rows"][side] for score in scores.values()) for side in (0, 1))
    print(f"rows: {100 * part / whole:.2f}% of {whole}")
    unpaired = sum(cell.endswith("(none)") for cell in cells)
    print(f"statement cells: {len(cells)}, of which {unpaired} have no header")
    if len(sys.argv) > 3:
        print(*sorted(random.Random(int(sys.argv[3])).sample(cells, CELLS_DRAWN)), sep="\n")


if __name__ == "__main__":
    main()
