"""The pages, in headless Chromium."""

import signal

from harness import choose_files, eventually, node, press
from playwright.sync_api import expect


def test_a_job_is_asked_approved_watched_through_a_crash_and_checked(service, page):
    service.model.held = {"tower", "keeper"}
    page.goto(service.url)
    page.evaluate("window.wasNeverReloaded = true")
    page.get_by_label("Question").fill("Tell me about the tower and its keeper")
    page.get_by_text("My sources").click()
    page.get_by_label("facts").check()
    page.get_by_label("Let me review the plan first").check()
    press(page, "Research")
    expect(node(page, "tower")).to_have_class("node pending")
    expect(page.locator(".flow")).to_have_text("{tower}")
    press(page, "Approve")
    expect(node(page, "tower")).to_have_class("node running")
    service.model.held.remove("tower")
    expect(node(page, "keeper")).to_have_class("node running")
    expect(page.locator(".flow")).to_have_text("Skarn")

    service.stop(signal.SIGKILL)
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    service.model.held.clear()
    service.start()
    expect(node(page, "keeper")).to_have_class("node done")
    expect(page.locator(".activity li").last).to_contain_text("Job completed")
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    events = service.call(f"jobs/{service.call('jobs')['items'][0]['id']}/events")["items"]
    assert "job.resumed" in [event["type"] for event in events]
    shown = page.locator(".activity li").evaluate_all("items => items.map(item => item.value)")
    assert shown == [event["seq"] for event in events]

    steps = ["Searched for What is the tower?", "Noted: The tower is Skarn."]
    expect(page.locator(".researchers details").first.locator("li")).to_have_text(steps)

    node(page, "keeper").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("The keeper of Skarn is Ilse Varn.")
    page.keyboard.press("Escape")
    expect(node(page, "keeper")).to_be_focused()
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("link", name="Citation 1").click()
    # The source opens with an emoji, which is one code point and two units of a JavaScript string.
    assert page.locator("mark").text_content() == "The tower is Skarn."
    expect(page.locator("mark")).to_be_in_viewport()
    assert page.evaluate("window.wasNeverReloaded")


def test_a_job_is_steered_paused_edited_rerun_and_compared(service, page):
    service.collect(["The lamp is electric.", "The door is oak."])
    service.model.held = {"tower"}
    page.goto(f"{service.url}/#/jobs/{service.submit()}")
    expect(node(page, "tower")).to_have_class("node running")
    press(page, "Steer")
    page.get_by_label("Guidance").fill("Prefer old records")
    press(page, "Send")
    expect(page.locator(".card", has_text="Guidance received")).to_contain_text("Prefer old records")
    press(page, "Pause")
    press(page, "Edit plan")
    expect(page.get_by_label("Question of tower")).to_be_disabled()
    page.get_by_label("Question of keeper").fill("What is the {nothing}?")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("nothing")
    page.get_by_label("Question of keeper").fill("What is the lamp?")
    press(page, "Save")
    expect(node(page, "keeper")).to_contain_text("What is the lamp?")
    service.model.held.clear()
    press(page, "Resume")
    press(page, "Run again")
    assert any("Prefer old records" in prompt for prompt in service.model.prompts)
    page.get_by_label("Question of keeper").fill("What is the door?")
    press(page, "Run")
    expect(node(page, "tower")).to_contain_text("reused")
    press(page, "Compare")
    expect(page.locator(".changes .added").first).to_have_text("addedThe door is oak.")
    expect(page.locator(".changes .removed").first).to_have_text("removedThe lamp is electric.")

    service.model.held = {"keeper"}
    for button, confirm, status in [("Finish", "Finish", "Completed"), ("Cancel", "Cancel the job", "Cancelled")]:
        page.goto(f"{service.url}/#/jobs/{service.submit()}")
        expect(node(page, "keeper")).to_have_class("node running")
        press(page, button)
        press(page, confirm)
        expect(page.locator(".facts .pill")).to_contain_text(status)


def test_signing_in_and_asking_of_files_at_phone_width(service, page):
    key = service.require_key("other")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{service.url}/#/jobs")
    page.get_by_label("Key").fill("inq_wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No jobs yet")).to_be_visible()

    page.get_by_role("link", name="Ask a question").click()
    page.get_by_label("Question").fill("What is the lamp?")
    page.get_by_text("My sources").click()
    files = [
        ("lampe é.md", b"The lamp is electric."),
        ("lampe é.md", b"More."),
        ("old.md", b"Old."),
        ("broken.pdf", b"%PDF"),
    ]
    choose_files(page, files)
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text("broken.pdf")
    press(page, "Remove old.md")
    press(page, "Research")
    for link in ["Read the report", "Jobs", "Collections", "lampe é and 3 more"]:
        page.get_by_role("link", name=link).click()
        expect(page.locator(".loading")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, link
    assert sorted(page.locator("td:nth-child(2)").all_text_contents()) == ["2/lampe é.md", "lampe é.md"]
    page.goto(f"{service.url}/#/jobs/{service.call('jobs')['items'][0]['id']}")
    with page.expect_download() as download:
        press(page, "Markdown")
    assert "The lamp is electric. [1]" in download.value.path().read_text()
    page.goto(f"{service.url}/#/jobs/no-such-job")
    expect(page.get_by_role("alert")).to_have_text("There is no such job")
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_signing_out_signs_out_every_tab(service, page):
    key, tabs = service.require_key(), [page, page.context.new_page()]
    for tab in tabs * 2:
        tab.goto(f"{service.url}/#/jobs")
        tab.get_by_label("Key").fill(key)
        press(tab, "Sign in")
        expect(tab.get_by_text("No jobs yet")).to_be_visible()
        if tab is not page:
            press(page, "Sign out")
            expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
            assert tab.evaluate("JSON.stringify([sessionStorage, localStorage])").count(key) == 0


def test_a_dropped_file_replaces_no_document_and_an_unknown_cost_is_not_zero(service, page):
    page.goto(f"{service.url}/#/collections/facts")
    for text in [b"The lamp is electric.", b"The moat is dry."]:
        choose_files(page, [("README.md", text)])
        expect(page.get_by_role("cell", name="README.md", exact=True).first).to_be_visible()
    expect(page.get_by_role("cell", name="2/README.md", exact=True)).to_be_visible()
    assert service.call("collections/facts")["documents"] == 4
    page.goto(f"{service.url}/#/jobs/{service.research()}/research")
    expect(page.locator(".tile", has_text="Cost")).to_contain_text("no price is set")


def test_a_search_opens_its_hit_and_a_scope_confines_it_and_a_question(service, page):
    page.goto(f"{service.url}/#/search")
    page.get_by_label("Words or a question").fill("Who is the keeper?")
    press(page, "Search")
    expect(page.locator(".hit").first).to_contain_text("Ilse Varn")
    page.locator(".hit button").first.click()
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text("Ilse Varn")
    page.keyboard.press("Escape")
    page.get_by_text("Only some documents").click()
    page.get_by_label("With this metadata").fill("year>=2020")
    press(page, "Search")
    expect(page.get_by_text("Not found")).to_be_visible()

    page.get_by_role("link", name="Ask").click()
    page.get_by_label("Question").fill("Who is the keeper?")
    page.get_by_text("My sources").click()
    page.get_by_label("facts").check()
    page.get_by_text("Only some documents").click()
    page.get_by_label("With these ids").fill("nowhere.pdf")
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text("no document “nowhere.pdf”")


def test_the_api_description_has_a_viewer_that_needs_no_other_host(service, page):
    page.goto(f"{service.url}/docs")
    eventually(lambda: page.get_by_text("Submit a question").count())
