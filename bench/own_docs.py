"""Scores search on questions about inquiro, over docs/. Usage: own_docs.py BINARY ENCODERS

ENCODERS is `off`, or the folder of the models.
"""

import json
import subprocess
import sys
from pathlib import Path

from service import running

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    binary, ranks = sys.argv[1], []
    with running(binary, {"INQUIRO_ENCODERS": sys.argv[2]}) as service:
        subprocess.run([binary, "docs", "add", "docs", ROOT / "docs"], env={"INQUIRO_URL": service.url}, check=True)
        for asked in map(json.loads, (ROOT / "bench/docs-questions.jsonl").read_text().splitlines()):
            for file, heading in asked["sections"]:
                assert f"# {heading}\n" in (ROOT / "docs" / file).read_text(), f"{file} has no section {heading}"
            hits = service.post("/v1/search", {"query": asked["question"], "collections": ["docs"]})["items"]
            places = [[hit["document_id"], hit["heading"].split(" › ")[-1]] for hit in hits]
            ranks += [rank for rank, place in enumerate(places, 1) if place in asked["sections"]][:1]
    print({f"among {most}": sum(rank <= most for rank in ranks) for most in [1, 3, 5, 10]})


if __name__ == "__main__":
    main()
