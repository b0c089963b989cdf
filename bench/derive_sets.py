"""Makes the sets that test declining from MuSiQue and HotpotQA. Usage: derive_sets.py DATA_FOLDER OUTPUT_FOLDER

steps-with, steps-without: one step of each MuSiQue question, with earlier answers filled in, over a corpus
    that has or lacks the paragraph that supports it.
mixed: the first 15 HotpotQA questions, over a corpus that lacks the support of the last 5.
mixed-held-out: the same of the next 15.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def read(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text().split("\n") if line]


def write(file: Path, rows: Iterable[Row]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def one_step(number: int, question: Row) -> Row:
    steps = question["decomposition"]
    step = steps[number % len(steps)]
    text = step["question"]
    for earlier in steps:
        text = text.replace(f"#{earlier['step']}", earlier["answer"])
    if " >> " in text:
        subject, relation = text.split(" >> ", 1)
        text = f"What is the {relation} of {subject}?"
    return {"id": question["id"], "question": text, "answer": step["answer"], "support_ids": [step["support_id"]]}


def without_support(corpus: Path, questions: list[Row]) -> list[Row]:
    withheld = {paragraph for question in questions for paragraph in question["support_ids"]}
    return [paragraph for paragraph in read(corpus) if paragraph["id"] not in withheld]


def main() -> None:
    data, output = Path(sys.argv[1]), Path(sys.argv[2])
    output.mkdir(parents=True, exist_ok=True)
    steps = [one_step(number, question) for number, question in enumerate(read(data / "musique/dev.jsonl"))]
    write(output / "steps-with.jsonl", steps)
    write(output / "steps-without.jsonl", ({**step, "answerable": False} for step in steps))
    write(output / "steps-without-corpus.jsonl", without_support(data / "musique/corpus.jsonl", steps))

    for name, start in [("mixed", 0), ("mixed-held-out", 15)]:
        mixed = read(data / "hotpotqa/dev.jsonl")[start : start + 15]
        write(output / f"{name}.jsonl", ({**own, "answerable": number < 10} for number, own in enumerate(mixed)))
        write(output / f"{name}-corpus.jsonl", without_support(data / "hotpotqa/corpus.jsonl", mixed[10:]))


if __name__ == "__main__":
    main()
