"""What a person has typed, and where they were, is kept. A plan can be edited without its JSON."""

from harness import choose_files, node, planned, press
from playwright.sync_api import expect


def subtasks_of(service, job):
    return {own["id"]: own for own in service.call(f"jobs/{job}/plan")["subtasks"]}


def test_answers_outlast_an_edit_and_edits_outlast_escape(shared, page):
    shared.model.replies["clarify"] = lambda *_: {"ask": ["Which century?"]}
    job = shared.submit(approval="required")
    page.goto(f"{shared.url}/#/jobs/{job}")
    page.get_by_label("Which century?").fill("The last.")
    press(page, "Ask for another")
    page.get_by_label("What should it do differently?").fill("Half a thought")
    page.keyboard.press("Escape")
    press(page, "Ask for another")
    expect(page.get_by_label("What should it do differently?")).to_have_value("Half a thought")
    page.keyboard.press("Escape")

    press(page, "Edit plan")
    question = page.get_by_label("Question of keeper")
    question.fill("A mistake")
    press(page, "Undo all edits")
    expect(question).to_have_value("What is the keeper of {tower}?")
    question.fill("What is the lamp?")
    page.keyboard.press("Escape")
    press(page, "Edit plan")
    expect(question).to_have_value("What is the lamp?")
    press(page, "Save")
    expect(page.locator(".approval")).to_contain_text("Version 2")
    expect(page.get_by_label("Which century?")).to_have_value("The last.")
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator(".card", has_text="Guidance received")).to_contain_text("Which century? The last.")


def test_a_question_and_its_files_outlast_leaving_ask_until_it_is_asked(shared, page):
    page.goto(shared.url)
    question = page.get_by_label("Question")
    question.fill("What is the lamp?")
    page.get_by_text("My sources").click()
    page.get_by_label("facts").check()
    page.reload()
    choose_files(page, [("lamp.md", b"The lamp is electric.")])
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(question).to_have_value("What is the lamp?")
    expect(page.get_by_label("facts")).to_be_checked()
    expect(page.locator(".chips")).to_contain_text("lamp.md")
    press(page, "Research")
    expect(page.locator(".node").first).to_contain_text("electric")
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(question).to_have_value("")
    expect(page.locator(".chips li")).to_have_count(0)


def test_signing_out_forgets_what_was_typed(service, page):
    key = service.require_key()
    page.goto(service.url)
    for _ in range(2):
        page.get_by_label("Key").fill(key)
        press(page, "Sign in")
        expect(page.get_by_label("Question")).to_have_value("")
        page.get_by_label("Question").fill("A private matter")
        press(page, "Sign out")


def test_back_closes_a_citation_and_returns_to_the_place_in_a_report(shared, page):
    job = shared.research()
    page.set_viewport_size({"width": 400, "height": 300})
    page.goto(f"{shared.url}/#/collections")
    page.goto(f"{shared.url}/#/jobs/{job}")
    citation, drawer = page.get_by_role("link", name="Citation 2").first, page.get_by_role("dialog")
    citation.click()
    expect(drawer).to_be_visible()
    place = page.evaluate("scrollY")
    assert place > 0
    page.go_back()
    expect(drawer).to_have_count(0)
    expect(citation).to_be_focused()
    assert page.evaluate("scrollY") == place

    page.evaluate("location.hash = '/search'")
    page.get_by_label("Words or a question").fill("keeper")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_contain_text("Ilse Varn")
    page.go_back()
    expect(citation).to_be_in_viewport()
    assert page.evaluate("scrollY") == place
    page.go_forward()
    expect(page.locator(".hit").first).to_contain_text("Ilse Varn")
    page.go_back()

    # A citation that was closed by hand costs no second press of Back.
    citation.click()
    expect(drawer).to_be_visible()
    page.keyboard.press("Escape")
    page.evaluate("history.back()")
    expect(page.get_by_role("heading", name="Collections")).to_be_visible()


def test_the_timeline_keeps_its_scroll_as_it_is_drawn_again(shared, page):
    shared.model.held = {"moat"}
    plan = planned(**{f"s{number}": "tower" for number in range(24)}, last="moat")
    page.goto(f"{shared.url}/#/jobs/{shared.submit(plan=plan, depth='quick')}")
    expect(page.locator(".run.done")).to_have_count(24)
    # Not by a locator: the box could be replaced between its finding and its use.
    page.evaluate("document.querySelector('.timeline').scrollTop = 120")
    shared.model.held.clear()
    expect(page.get_by_role("link", name="Read the report")).to_be_visible()
    assert page.evaluate("document.querySelector('.timeline').scrollTop") == 120


def test_the_form_shows_and_mends_what_ties_subtasks_together(shared, page):
    plan = planned(tower="tower", lamp="lamp", keeper="keeper of {tower}", door="door")
    plan["subtasks"][3] |= {"dependencies": ["lamp"], "consumes": ["lamp"], "boundaries": {"out_of_scope": ["gates"]}}
    plan["subtasks"].append(
        {"id": "count", "kind": "compute", "description": "How long is {keeper}?", "script": "inputs.keeper.length"}
    )
    job = shared.submit(plan=plan, approval="required")
    page.goto(f"{shared.url}/#/jobs/{job}")
    press(page, "Edit plan")
    door = page.locator(".step", has=page.get_by_label("Question of door"))
    expect(door.locator("summary")).to_have_text("Uses: lamp · Waits for: lamp · Not about: gates")
    press(page, "Remove lamp")
    press(page, "Remove tower")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“keeper” uses {tower}, which was removed. Reword its question")
    page.get_by_label("Question of keeper").fill("What is the keeper of Skarn?")
    page.get_by_label("Question of count").fill("How long is the name?")
    door.locator("summary").press("Enter")
    door.get_by_role("group", name="Waits for").get_by_label("keeper").check()
    door.get_by_label("Out of scope").fill("gates\nhatches")
    press(page, "Save")
    expect(page.locator(".approval")).to_contain_text("Version 2")
    saved = subtasks_of(shared, job)
    assert {id: own["waits_for"] for id, own in saved.items()} == {
        "keeper": [],
        "door": ["keeper"],
        "count": ["keeper"],
    }
    assert saved["door"]["boundaries"]["out_of_scope"] == ["gates", "hatches"]
    press(page, "Approve")
    expect(node(page, "count").locator(".result")).to_have_text("9")


def test_run_again_raises_the_budget_shows_the_guidance_and_links_to_its_original(shared, page):
    job = shared.submit(plan=planned(a="tower"), approval="required", budget={"tokens": 1})
    shared.call(f"jobs/{job}?wait=60")
    shared.call(f"jobs/{job}/steer", {"guidance": "Prefer old records"})
    shared.call(f"jobs/{job}/approve", {})
    page.goto(f"{shared.url}/#/jobs/{job}/research")
    press(page, "Run again")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("ran out of budget")
    expect(dialog).to_contain_text("Prefer old records")
    expect(page.get_by_label("Tokens")).to_have_value("1")
    page.get_by_label("Tokens").fill("50000")
    press(page, "Run")
    press(page, "Approve")
    expect(node(page, "a")).to_contain_text("Skarn")
    expect(page.locator(".tile", has_text="Tokens")).to_contain_text("of 50K")
    page.get_by_role("link", name="the original").click()
    expect(page).to_have_url(f"{shared.url}/#/jobs/{job}")
