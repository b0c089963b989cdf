"""The pages say what is so, for as long as they are open, and in a person's words."""

import json
import re

from harness import choose_files, node, planned, press
from playwright.sync_api import expect

SETTINGS = {"INQUIRO_MAX_UPLOAD_BYTES": "4096"}


def test_a_list_stays_current_after_show_more(shared, page):
    shared.model.held = {"tower"}
    oldest = shared.submit("The oldest", plan=planned(a="tower"))
    for number in range(50):
        shared.submit(f"Filler {number}", plan=planned(a="lamp"), approval="required")
    page.goto(f"{shared.url}/#/jobs")
    press(page, "Show more")
    row = page.locator(f'[data-row="{oldest}"]')
    expect(row).to_contain_text("Researching")
    expect(row.get_by_role("link")).to_be_focused()
    shared.model.held.clear()
    expect(row).to_contain_text("Completed")
    expect(row.get_by_role("link")).to_be_focused()
    shared.research("The newest", plan=planned(a="tower"))
    expect(page.locator("tbody tr").first).to_contain_text("The newest")

    row.get_by_role("link").click()
    expect(page.locator("article")).to_be_visible()
    page.go_back()
    expect(row).to_be_in_viewport()
    expect(row.get_by_role("link")).to_be_focused()


def test_an_open_drawer_follows_its_subtask_and_a_pause_is_not_work(shared, page):
    shared.model.held = {"tower"}
    job = shared.submit(plan=planned(a="tower"))
    page.goto(f"{shared.url}/#/jobs/{job}")
    expect(node(page, "a")).to_have_class("node running")
    page.get_by_role("button", name="Pause").dblclick()
    expect(node(page, "a")).to_have_class("node paused")
    expect(page.get_by_role("dialog")).to_have_count(0)
    node(page, "a").click()
    drawer = page.get_by_role("dialog")
    expect(drawer.locator(".pill")).to_contain_text("Paused")

    shared.model.held.clear()
    shared.call(f"jobs/{job}/resume", {})
    expect(drawer.locator(".pill")).to_contain_text("Done")
    expect(drawer.locator(".quote")).to_have_text("The tower is Skarn.")
    expect(page.get_by_text("Pauses are left out")).to_be_attached()

    # The same job, as if its pause had lasted a year.
    resumed = next(own["at"] for own in shared.call(f"jobs/{job}/events")["items"] if own["type"] == "job.resumed")

    def a_year_later(route):
        reply = route.fetch()
        moved = re.sub(
            r"(\d{4})(-\d\d-\d\dT[\d:.]+Z)",
            lambda time: f"{int(time[1]) + 1}{time[2]}" if time[0] >= resumed else time[0],
            reply.text(),
        )
        route.fulfill(response=reply, body=moved)

    page.route(re.compile(f"/v1/jobs/{job}/(plan|events)"), a_year_later)
    page.goto(f"{shared.url}/#/jobs/{job}/research")
    expect(page.get_by_text("Pauses are left out")).to_be_visible()
    expect(page.locator(".run small")).to_have_text(re.compile(r"\d m?s$"))


def test_pausing_a_job_that_another_tab_has_paused_is_no_failure(shared, page):
    shared.model.held = {"tower"}
    job = shared.submit(plan=planned(a="tower"))
    page.goto(f"{shared.url}/#/jobs/{job}")
    page.route("**/pause", lambda route: (shared.call(f"jobs/{job}/pause", {}), route.continue_()))
    with page.expect_response("**/pause") as reply:
        press(page, "Pause")
    assert reply.value.status == 409
    press(page, "Steer")
    page.get_by_label("Guidance").fill("Prefer old records")
    press(page, "Send")
    expect(page.locator(".card", has_text="Guidance received")).to_contain_text("Prefer old records")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_finding_nothing_is_not_green_and_names_the_provider_that_failed(shared, page):
    shared.model.replies["queries"] = lambda *_: {"queries": []}
    job = shared.research(plan=planned(a="moat"), max_iterations=9)
    page.goto(f"{shared.url}/#/jobs/{job}/research")
    outcome = page.locator(".outcome.unanswered")
    expect(outcome).to_contain_text("at 0% coverage, because there was nothing new to search for")
    expect(page.locator(".round").last).to_contain_text("It would have gone on")
    expect(page.locator(".facts .pill.unanswered")).to_contain_text("Completed, unanswered")

    sources = {"collections": ["facts"], "web": ["wikipedia"], "share_with_web": True}
    job = shared.research(plan=planned(a="moat", b="tower"), sources=sources)
    page.goto(f"{shared.url}/#/jobs/{job}/research")
    expect(outcome).to_contain_text("the search of wikipedia failed")
    page.get_by_role("link", name="Read the report").click()
    expect(page.locator("article")).to_be_visible()
    expect(outcome).to_contain_text("the search of wikipedia failed")


def test_errors_are_in_a_persons_words(shared, page):
    job = shared.research(plan=planned(a="tower"))
    alert = page.get_by_role("alert").last
    page.goto(shared.url)
    page.get_by_label("Question").fill("  ")
    press(page, "Research")
    expect(alert).to_have_text("Write a question first.")
    page.get_by_label("Question").fill("why " * 6000)
    press(page, "Research")
    expect(alert).to_have_text("The question is longer than the limit of 20,000 characters")
    page.get_by_label("Question").fill("Why?")
    page.get_by_label("Dollars").fill("0")
    press(page, "Research")
    expect(alert).to_have_text("The budget in dollars must be above 0")

    page.goto(f"{shared.url}/#/collections/facts")
    choose_files(page, [("big.md", b"word " * 1000)])
    expect(page.locator("details.failed li")).to_have_text("big.md: it is larger than the limit of 4 KB")

    page.goto(f"{shared.url}/#/jobs/{job}")
    press(page, "Run again")
    press(page, "Edit as JSON")
    for text, words in [
        ("{}", "must be a list of subtasks"),
        ("[", "not valid JSON"),
        ("[null]", "Subtask 1 needs"),
        ('[{"id": "a", "description": "b", "consumes": 1}]', "must be a list of text"),
    ]:
        page.get_by_label("The subtasks as JSON").fill(text)
        press(page, "Edit as a form")
        expect(alert).to_contain_text(words)


def test_offline_only_sources_that_work_are_offered(site, page):
    site.start(INQUIRO_OFFLINE="1").collect()
    nothing = {name: [] for name in ["available", "defaults", "connectors", "credentials"]}
    assert site.call("search-providers") == {"is_offline": True, **nothing}
    page.goto(site.url)
    expect(page.get_by_label("The web")).to_be_disabled()
    expect(page.get_by_label("Pages to read")).to_have_count(0)
    page.get_by_label("Question").fill("Tell me about the tower and its keeper")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("link", name="Read the report")).to_be_visible()


def test_on_a_phone_a_citation_can_be_tapped_and_nothing_scrolls_sideways(shared, page):
    job = shared.research()
    page.set_viewport_size({"width": 320, "height": 640})
    for address in ["", "search", "jobs", "collections", "collections/facts", f"jobs/{job}/research", f"jobs/{job}"]:
        page.goto(f"{shared.url}/#/{address}")
        expect(page.locator("main h1").first).to_be_visible()
        page.locator("#sign-out").evaluate("button => { button.hidden = false }")
        for part in ["html", ".bar"]:
            assert page.locator(part).evaluate("part => part.scrollWidth") <= 320, address
    box = page.get_by_role("link", name="Citation 1").first.bounding_box()
    assert min(box["width"], box["height"]) >= 32


def test_each_role_is_offered_only_what_it_may_do(shared, page):
    job, me = shared.research(), {"tenant": "default", "name": None}
    page.route("**/v1/me", lambda route: route.fulfill(json=me))
    offers = {
        f"jobs/{job}": ["Run again", "Ask", "Delete"],
        "collections/facts": ["Rename", "Delete"],
        "": ["Research"],
    }
    for me["role"] in ["reader", "member", "admin"]:
        for address, buttons in offers.items():
            page.goto("data:,")
            page.goto(f"{shared.url}/#/{address}")
            expect(page.locator("main h1").first).to_be_visible()
            for name in buttons:
                is_offered = me["role"] == "admin" or (me["role"] == "member" and name != "Delete")
                expect(page.get_by_role("button", name=name, exact=True)).to_have_count(int(is_offered))


def test_a_download_that_fails_says_why(shared, page):
    problem = {"detail": "there is no font for 灯"}
    page.route("**/report?format=pdf", lambda route: route.fulfill(status=422, json=problem))
    page.goto(f"{shared.url}/#/jobs/{shared.research()}")
    press(page, "PDF")
    expect(page.get_by_role("alert")).to_have_text("There is no font for 灯")


def test_a_checked_section_is_shown_as_text_until_the_job_ends(shared, page):
    shared.model.held.add("tower")
    job, at = shared.submit(), "2026-01-01T00:00:00Z"
    sections = [(2, "Keepers", "<b>Ilse</b> keeps it."), (1, "Towers", "It is Skarn.")]
    events = [
        {"position": position, "heading": heading, "paragraphs": [text], "sources": ["Notes"]}
        for position, heading, text in sections
    ]
    events = [{"seq": n, "type": "report.section_checked", "at": at, "data": own} for n, own in enumerate(events, 1)]
    stream = "".join(f"id: {own['seq']}\ndata: {json.dumps(own)}\n\n" for own in events)
    page.route("**/events*", lambda route: route.fulfill(body=stream, content_type="text/event-stream"), times=1)
    page.goto(f"{shared.url}/#/jobs/{job}")
    shown = page.locator('[data-key="sections"]')
    expect(shown.locator("h3, p")).to_have_text(["Towers", "It is Skarn.", "Keepers", "<b>Ilse</b> keeps it."])
    shared.model.held.clear()
    expect(shown).to_be_hidden()
