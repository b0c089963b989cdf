"""Sets two reports on each question side by side for a blind judge, and counts the verdicts.

Usage: side_by_side.py pair QUESTIONS ONE_FOLDER OTHER_FOLDER OUT_FOLDER [SEED]
       side_by_side.py count OUT_FOLDER

Each folder has an ID.md for each question. `pair` writes OUT_FOLDER/1/ID.md with the two in an order drawn by the seed,
OUT_FOLDER/2/ID.md with them the other way round, and the key beside those folders. A judge sees one folder, and answers
each pair in ID.json as {"better": "A", "B" or "tie", "reasons": "..."}. A report wins only if it wins in both orders.

How a report cites tells where it came from, so both lose their citations, lists of sources, notes and footers.
"""

import json
import random
import re
import sys
from pathlib import Path

APPENDIX = r"Sources?|References|Notes|Gaps|Calculations|What was searched|Pages that could not be read"
PLACE = r"(?:\bpp?\. ?\d|§|\b10-[KQ]\b|\.(?:md|txt|pdf|html)\b)"
MARKS_OF_ORIGIN = [
    rf"(?ms)^#+ (?:{APPENDIX})\n.*?(?=^#+ |\Z)",
    r"(?ms)^---\n\n[^\n]*Written by the .*",
    r"(?ms)^```chart\n.*?^```\n",
    r"(?m)^[*_]*Sources?:.*$",
    r"(?m)^\[\^?\w+\]: .*$",
    r"[†‡]| \[\^?\d+\]|\[\^\w+\]",
]


def blind(report: str) -> str:
    report = re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", report)
    for mark in MARKS_OF_ORIGIN:
        report = re.sub(mark, "", report)
    report = re.sub(rf"(?s)(```.*?```|`[^`\n]+`)| ?\([^()]*{PLACE}[^()]*\)", lambda found: found[1] or "", report)
    # One escapes its signs, and the other need not.
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\\([^\w\s|])", r"\1", report)).strip()


def pair(questions: Path, folders: list[Path], out: Path, rng: random.Random) -> None:
    key: dict[str, list[str]] = {}
    for asked in map(json.loads, questions.read_text().splitlines()):
        drawn, name = rng.sample(folders, 2), f"{asked['id']}.md"
        key[asked["id"]] = [folder.name for folder in drawn]
        for order, (first, second) in [("1", drawn), ("2", drawn[::-1])]:
            reports = [blind((folder / name).read_text()) for folder in (first, second)]
            (out / order).mkdir(parents=True, exist_ok=True)
            text = f"QUESTION: {asked['question']}\n\n=== REPORT A\n\n{reports[0]}\n\n=== REPORT B\n\n{reports[1]}\n"
            (out / order / name).write_text(text)
    (out / "key.json").write_text(json.dumps(key))


def count(out: Path) -> None:
    for question, drawn in json.loads((out / "key.json").read_text()).items():
        verdicts = [json.loads((out / order / f"{question}.json").read_text()) for order in "12"]
        orders = [dict(zip("AB", names, strict=True)) for names in (drawn, drawn[::-1])]
        winners = [order.get(own["better"], "tie") for order, own in zip(orders, verdicts, strict=True)]
        print(f"{question}: {winners[0] if winners[0] == winners[1] else 'split'}")
        for order, winner, own in zip(orders, winners, verdicts, strict=True):
            print(f"  {winner} (A is {order['A']}): {own['reasons']}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["pair", questions, one, other, out, *seed]:
            pair(Path(questions), [Path(one), Path(other)], Path(out), random.Random(seed[0] if seed else "1"))
        case ["count", out]:
            count(Path(out))
        case _:
            sys.exit(__doc__)
