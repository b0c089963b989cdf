"""Loads FanOutQA's gold plans, and checks their waves. Usage: fanout_plans.py BINARY DATA_FOLDER

A step with steps of its own becomes a group. Each plan waits for approval, so nothing is researched.
"""

import json
import sys
from pathlib import Path
from urllib.error import HTTPError

from derive_sets import Row, read
from service import Service, running


def subtask(step: Row) -> Row:
    inner = [subtask(own) for own in step["decomposition"]]
    description = step["question"].replace("{", "{{").replace("}", "}}")
    fields = {"id": step["id"], "description": description, "dependencies": step["depends_on"]}
    return {**fields, "kind": "group", "subtasks": inner} if inner else fields


def wave(step: Row, siblings: list[Row]) -> int:
    return max((wave(other, siblings) + 1 for other in siblings if other["id"] in step["depends_on"]), default=0)


def has_right_waves(service: Service, steps: list[Row]) -> bool:
    """A group's subtasks get their waves when it runs, so its plan is also loaded alone."""
    plan = {"subtasks": [subtask(step) for step in steps]}
    job = service.research({"query": "Q", "approval": "required", "sources": {"collections": ["none"]}, "plan": plan})
    waves = [loaded["wave"] for loaded in service.get(f"/v1/jobs/{job['id']}/plan")["subtasks"]]
    groups = (step["decomposition"] for step in steps if step["decomposition"])
    return waves == [wave(step, steps) for step in steps] and all(has_right_waves(service, own) for own in groups)


def main() -> None:
    questions, right = read(Path(sys.argv[2]) / "fanoutqa/dev.jsonl"), 0
    with running(sys.argv[1], {"INQUIRO_ENCODERS": "off", "INQUIRO_OFFLINE": "1"}) as service:
        service.collect("none", [{"text": "Nothing."}])
        for question in questions:
            try:
                right += has_right_waves(service, question["decomposition"])
            except HTTPError as refusal:
                print(f"{question['id']} is refused: {json.load(refusal)['detail']}")
    print(f"{right} of {len(questions)} load with the right waves")


if __name__ == "__main__":
    main()
