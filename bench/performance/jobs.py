"""One job at a time, through the REST API: its time beyond its calls, its tokens, and the cost of a large plan."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from machine import Node, Postgres, cpu_seconds, report, spread
from stand_ins import StandIns, fact

CALL_SECONDS = 2
# The plan; in each of three waves a search, a page, a reading and two verifier calls; the writer; the evaluator.
LONGEST_CHAIN = 1 + 3 * 5 + 2
FIVE_SUBTASKS = {"query": "Tell me all about the tower and its keeper"}


def chain(_: Path) -> None:
    with ExitStack() as cleanup:
        node = Node(cleanup, Postgres(cleanup), page_cache_seconds="0", **StandIns(CALL_SECONDS).settings)
        # The first job also reads each site's robots.txt.
        runs = [node.research(FIVE_SUBTASKS) for _ in range(4)][1:]
        assert all((job["progress"]["total"], job["coverage"], job["iteration"]) == (5, 1, 1) for job, _ in runs)
        over = [(seconds / (LONGEST_CHAIN * CALL_SECONDS) - 1) * 100 for _, seconds in runs]
        report("chain", percent_over=spread(over))


def things(count: int) -> list[str]:
    return [f"mark of buoy{number}" for number in range(count)]


def with_buoys(node: Node, count: int) -> dict[str, Any]:
    node.call("collections/buoys", method="PUT")
    node.call("collections/buoys/documents", [{"title": "Buoys", "text": fact(thing)} for thing in things(count)])
    return {"collections": ["buoys"]}


def tokens(_: Path) -> None:
    with ExitStack() as cleanup:
        node = Node(cleanup, Postgres(cleanup), **StandIns(0).settings)
        one_step = {"query": "What is the tower?"}
        for name, request in [
            ("direct", one_step | {"strategy": "direct"}),
            ("auto", one_step),
            ("five", FIVE_SUBTASKS),
        ]:
            usage = node.research(request)[0]["usage"]
            roles = {role: [own["model_calls"], own["input_tokens"]] for role, own in usage["by_role"].items()}
            report(f"tokens, {name}", total=usage["input_tokens"] + usage["output_tokens"], **roles)


def plan_sizes(_: Path) -> None:
    with ExitStack() as cleanup:
        database, stand_ins = Postgres(cleanup), StandIns(0)
        node = Node(cleanup, database, **stand_ins.settings)
        sources = with_buoys(node, 500)
        for count, repeats in [(5, 1), (50, 10), (500, 1)]:
            subtasks = [
                {"id": f"s{n}", "description": f"What is the {thing}?"} for n, thing in enumerate(things(count))
            ]
            request = {"query": "Tell me about the buoys", "sources": sources, "plan": {"subtasks": subtasks}}
            stand_ins.prompts.clear()
            before = cpu_seconds(node.pid) + cpu_seconds(database.pid)
            runs = [node.research(request | {"budget": {"tokens": 10**8}}) for _ in range(repeats)]
            assert all(job["coverage"] == 1 for job, _ in runs)
            report(
                f"plan of {count}",
                ms_a_subtask=sum(seconds for _, seconds in runs) * 1000 / count / repeats,
                cpu_ms_a_subtask=(cpu_seconds(node.pid) + cpu_seconds(database.pid) - before) * 1000 / count / repeats,
                largest_researcher_prompt=max(size for form, size in stand_ins.prompts if form == "research"),
            )
