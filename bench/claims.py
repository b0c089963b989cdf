"""Code's checks on ExpertQA's claims, as they are and altered. Usage: claims.py BINARY DATA_FOLDER [SEED]"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, Any]

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SYLLABLES = ["bar", "den", "fol", "gra", "hal", "kir", "lom", "mez", "nor", "pra", "quen", "ros", "tav", "vel", "zan"]
# Names that are also plain words are the harder half.
PLAIN_NAMES = ["Martin Fisher", "Grace Porter", "Mason Hill", "Harrow Institute", "Carter", "Baker", "Sterling Labs"]


def figures(text: str) -> set[str]:
    spelled = {str(WORDS.index(word)) for word in re.findall(r"[a-z]+", text.lower()) if word in WORDS}
    return set(re.findall(r"\d+(?:[.,]\d+)*", text)) | spelled


def with_other_figure(claim: str, rng: random.Random) -> str | None:
    digits = list(re.finditer(r"[0-9]", claim))
    if not digits:
        return None
    digit = rng.choice(digits)
    other = rng.choice([own for own in "123456789" if own != digit[0]])
    return claim[: digit.start()] + other + claim[digit.end() :]


def with_invented_name(claim: str, rng: random.Random) -> str:
    words = ["".join(rng.sample(SYLLABLES, 2)).capitalize() for _ in range(rng.randint(1, 2))]
    name, rest = rng.choice([" ".join(words), rng.choice(PLAIN_NAMES)]), claim[0].lower() + claim[1:]
    ways = [f"According to {name}, {rest}", f"{name} found that {rest}", f"{claim.rstrip('.')}, as {name} reported."]
    ways += [claim[: own.start()] + name + claim[own.end() :] for own in re.finditer(r"(?<=[a-z] )[A-Z]\w+", claim)][:1]
    return rng.choice(ways)


def main() -> None:
    binary, data, rng = sys.argv[1], Path(sys.argv[2]), random.Random(int(sys.argv[3]) if sys.argv[3:] else 1)
    rows: list[Row] = [json.loads(line) for line in (data / "expertqa/dev.jsonl").read_text().split("\n") if line]
    for row in [own for own in rows if own["support"] == "complete"]:
        for altered in filter(None, [with_other_figure(row["claim"], rng) for _ in range(10)]):
            is_new = figures(altered) - figures(" ".join([row["claim"], row["question"], *row["evidence"]]))
            where = "nowhere" if is_new else "elsewhere"
            rows.append(row | {"claim": altered, "support": f"complete, altered to a figure {where} in its evidence"})
        rows.append(row | {"claim": with_invented_name(row["claim"], rng), "support": "complete, with a name put in"})
    with tempfile.TemporaryDirectory() as folder:
        claims = Path(folder, "claims.jsonl")
        claims.write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = [binary, "eval", str(claims), "--claims", "--results", f"{folder}/results.jsonl"]
        subprocess.run(command, env={"PATH": os.environ["PATH"]}, check=True)


if __name__ == "__main__":
    main()
