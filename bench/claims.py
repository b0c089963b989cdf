"""Code's checks on true claims, as they are and altered. Usage: claims.py BINARY DATA_FOLDER

The claims are ExpertQA's, and those of `claims.jsonl`, whose passages are named by a file of the data, a page or an id
in it, and their first and last words. Reading the filings takes Poppler's `pdftotext`.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from derive_sets import Row, read

# What was done to a claim, what that gives, and how likely it is among that claim's alterations of its kind.
Variant = tuple[str, str, float]

FIGURE = re.compile(r"(?P<money>[$€£] ?)?(?P<digits>\d+(?:[.,]\d+)*)(?P<share> ?%| percent)?")
SYLLABLES = ["bar", "den", "fol", "gra", "hal", "kir", "lom", "mez", "nor", "pra", "quen", "ros", "tav", "vel", "zan"]
# Names that are also plain words are the harder half.
PLAIN_NAMES = ["Martin Fisher", "Grace Porter", "Mason Hill", "Harrow Institute", "Carter", "Baker", "Sterling Labs"]


@cache
def texts_by_id(file: Path) -> dict[str, str]:
    if file.suffix == ".jsonl":
        return {row["id"]: row["text"] for row in read(file)}
    return {name: page["articleBody"] for name, page in json.loads(file.read_text()).items()}


def passage(data: Path, row: Row) -> str:
    file = data / row["file"]
    if "page" in row:
        command = ["pdftotext", "-f", str(row["page"]), "-l", str(row["page"]), str(file), "-"]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    else:
        text = texts_by_id(file)[row["id"]] if "id" in row else file.read_text()
    text = " ".join(text.split())
    start = text.index(row["from"])
    return text[start : text.index(row["to"], start) + len(row["to"])]


def with_other_digits(claim: str) -> Iterator[Variant]:
    digits = list(re.finditer(r"[0-9]", claim))
    for digit in digits:
        others = "123456789".replace(digit[0], "")
        weight = 1 / len(digits) / len(others)
        for other in others:
            yield "a digit changed", claim[: digit.start()] + other + claim[digit.end() :], weight


def kind(figure: re.Match[str]) -> tuple[bool, bool, bool]:
    return bool(figure["money"]), bool(figure["share"]), bool(re.fullmatch(r"(?:1\d|20)\d\d", figure["digits"]))


def with_swapped_figures(claim: str, evidence: str) -> Iterator[Variant]:
    swapped = {
        claim[: own.start("digits")] + other["digits"] + claim[own.end("digits") :]
        for own in FIGURE.finditer(claim)
        for other in FIGURE.finditer(evidence)
        if kind(own) == kind(other)
    } - {claim}
    return (("a figure swapped for another in its evidence", text, 1 / len(swapped)) for text in sorted(swapped))


def with_invented_name(claim: str, rng: random.Random) -> Variant:
    words = ["".join(rng.sample(SYLLABLES, 2)).capitalize() for _ in range(rng.randint(1, 2))]
    name, rest = rng.choice([" ".join(words), rng.choice(PLAIN_NAMES)]), claim[0].lower() + claim[1:]
    ways = [f"According to {name}, {rest}", f"{name} found that {rest}", f"{claim.rstrip('.')}, as {name} reported."]
    ways += [claim[: own.start()] + name + claim[own.end() :] for own in re.finditer(r"(?<=[a-z] )[A-Z]\w+", claim)][:1]
    return "a name put in", rng.choice(ways), 1


def variants(row: Row, rng: random.Random) -> Iterator[Variant]:
    yield "unchanged", row["claim"], 1
    if row["support"] not in ("partial", "incomplete"):
        yield from with_other_digits(row["claim"])
        yield from with_swapped_figures(row["claim"], " ".join(row["evidence"]))
        yield with_invented_name(row["claim"], rng)


def accepted(binary: str, rows: list[Row]) -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        claims, results = Path(folder, "claims.jsonl"), Path(folder, "results.jsonl")
        claims.write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = [binary, "eval", str(claims), "--claims", "--results", str(results)]
        subprocess.run(command, env={"PATH": os.environ["PATH"]}, check=True, stdout=subprocess.DEVNULL)
        return [result["accepted"] for result in read(results)]


def main() -> None:
    binary, data, rng = sys.argv[1], Path(sys.argv[2]), random.Random(1)
    rows = read(data / "expertqa/dev.jsonl")
    for row in read(Path(__file__).with_name("claims.jsonl")):
        evidence = [passage(data, row)]
        rows += [{"claim": claim, "evidence": evidence, "support": row["set"]} for claim in row["claims"]]
    tried: list[Row] = [
        row | {"claim": claim, "label": f"{row['support']}, {change}", "weight": weight}
        for row in rows
        for change, claim, weight in variants(row, rng)
    ]
    claims: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    for row, is_accepted in zip(tried, accepted(binary, tried), strict=True):
        claims[row["label"]] += row["weight"]
        rejected[row["label"]] += 0 if is_accepted else row["weight"]
    for label, count in sorted(claims.items()):
        print(f"{label}: {rejected[label] / count:.1%} of {count:.0f} rejected")


if __name__ == "__main__":
    main()
