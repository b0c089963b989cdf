import signal

from harness import eventually
from terminal import Terminal


def test_ask_draws_a_live_checklist_and_can_be_picked_up_again(site):
    (site.folder / "notes.md").write_text("The tower is Skarn. The keeper of Skarn is Ilse Varn.")
    site.model.held = {"keeper"}
    ask = Terminal(site, "ask", "Tell me about the tower and its keeper", "--docs", "notes.md")
    live = [
        "Wave 0  [x] What is the tower? -> Skarn",
        "Wave 1  [~] What is the keeper of Skarn?",
        "Researching · 1 of 2 subtasks",
        "of 1000000 tokens",
    ]
    eventually(lambda: all(ask.text().count(line) == 1 for line in live))
    assert "Loading notes.md" in ask.raw and "Indexing" in ask.raw
    ask.process.send_signal(signal.SIGINT)
    assert ask.wait() == 130

    site.model.held.clear()
    watch = Terminal(site, *ask.text().split("again with: inquiro ")[1].split()[:3])
    assert watch.wait() == 0
    assert watch.text().count("Wave 1  [x] What is the keeper of Skarn? -> Ilse Varn") == 1
    assert "Completed · 2 of 2 subtasks · coverage 100%" in watch.text()
    assert "The keeper of Skarn is Ilse Varn. [2]" in watch.text()


def test_a_long_plan_shows_what_runs_on_a_small_screen(service):
    service.model.held = {"moat"}
    things = [*["tower"] * 39, "moat"]
    job = service.submit(
        plan={"subtasks": [{"id": f"s{n}", "description": f"What is the {x}?"} for n, x in enumerate(things)]}
    )
    service.variables["INQUIRO_URL"] = service.url
    watch = Terminal(service, "jobs", "watch", job, rows=16, columns=50)
    eventually(lambda: all(part in watch.text() for part in ["[~] What is the moat?", "and 31 more", "39 of 40"]))
    service.call(f"jobs/{job}/cancel", {})
    assert watch.wait() == 1
