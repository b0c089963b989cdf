"""Following a report up, finding a past job, and comparing two."""

from harness import planned, press
from playwright.sync_api import expect
from stub import careful


def test_a_follow_up_is_asked_under_the_report_and_shown_with_its_thread(shared, page):
    shared.collect(["The lamp is electric."])
    first = shared.research("Tell me about the tower", plan=planned(a="tower"))
    page.goto(f"{shared.url}/#/jobs/{first}")
    page.get_by_role("button", name="Follow up").press("Enter")
    page.keyboard.type("What is the lamp?")
    page.reload()
    expect(page.get_by_label("Follow up")).to_have_value("What is the lamp?")
    page.get_by_label("Follow up").press("Control+Enter")
    expect(page.locator("article")).to_contain_text("The lamp is electric.")
    assert shared.call(f"jobs?thread={first}")["items"][0]["parent"] == first

    earlier = page.get_by_role("navigation", name="Earlier in this thread")
    earlier.get_by_text("Its answer in brief").press("Enter")
    expect(earlier).to_contain_text("The tower is Skarn.")
    earlier.get_by_role("link", name="Tell me about the tower").click()
    later = page.get_by_role("navigation", name="Later in this thread")
    expect(later.locator("li > a")).to_have_text(["What is the lamp?"])
    expect(page.get_by_label("Follow up")).to_have_value("")
    shared.call("jobs", {"query": "What is the door?", "parent": first})
    expect(later.locator("li").last).to_contain_text("Follows Tell me about the tower")

    page.goto(f"{shared.url}/#/jobs/{shared.call('jobs', {'query': 'What is the tower?', 'parent': first})['id']}")
    expect(earlier.get_by_role("link")).to_have_text(["What is the lamp?", "What is the door?"])
    earlier.get_by_text("1 older turn").click()
    expect(earlier.get_by_role("link").first).to_have_text("Tell me about the tower")


def test_a_rewrite_opens_as_a_report_and_compares_with_what_it_rewrote(shared, page):
    page.goto(f"{shared.url}/#/jobs/{shared.research()}")
    shared.model.replies["follow_up"] = lambda *_: {"rewrite": True}
    shared.model.replies["report"] = lambda question, numbered: careful(
        "report", question, [(number, text.replace("keeper of Skarn", "keeper")) for number, text in numbered]
    )
    page.get_by_label("Follow up").fill("Make it shorter")
    press(page, "Ask")
    expect(page.get_by_role("heading", name="Make it shorter")).to_be_visible()
    expect(page.locator("article")).to_contain_text("The tower is Skarn.")
    page.get_by_role("link", name="Research", exact=True).click()
    expect(page.get_by_text("Nothing new was researched")).to_be_visible()
    press(page, "Compare")
    expect(page.locator(".changes del")).to_have_text(["of Skarn"])


def test_with_no_model_a_rewrite_says_so_and_keeps_its_words(site, page):
    site.variables = {name: value for name, value in site.variables.items() if "MODEL" not in name}
    job = site.start().collect().research("Who is the keeper of Skarn?")
    page.goto(f"{site.url}/#/jobs/{job}")
    page.get_by_label("Follow up").fill("Make it shorter")
    press(page, "Ask")
    expect(page.get_by_role("alert")).to_contain_text("needs a model, and this service has none")
    expect(page.get_by_label("Follow up")).to_have_value("Make it shorter")


def test_jobs_are_searched_and_filtered_and_the_address_keeps_both(shared, page):
    shared.collect(["The bell is bronze."])
    shared.research("First of two", plan=planned(a="bell"))
    shared.submit("Bronze, waiting", plan=planned(a="bell"), approval="required")
    shared.research("Unrelated", plan=planned(a="tower"))
    questions = page.locator("td:first-child a")
    page.goto(f"{shared.url}/#/jobs")
    page.get_by_label("Search questions and reports").fill("bronze")
    page.keyboard.press("Enter")
    expect(questions).to_have_text(["Bronze, waiting", "First of two"])
    page.get_by_label("Status").select_option("completed")
    expect(questions).to_have_text(["First of two"])
    expect(page).to_have_url(f"{shared.url}/#/jobs?q=bronze&status=completed")

    asked = shared.call("jobs?q=bronze&status=completed")["items"][0]["created_at"]
    day = page.evaluate("time => new Date(time).toLocaleDateString('sv')", asked)
    page.get_by_label("Asked from").fill(day)
    page.get_by_label("Until").fill(day)
    page.reload()
    expect(page.get_by_label("Until")).to_have_value(day)
    expect(questions).to_have_text(["First of two"])
    page.get_by_label("Why it stopped").select_option("budget_exhausted")
    page.get_by_role("link", name="Show all jobs").click()
    expect(questions.first).to_have_text("Unrelated")


def test_two_reports_are_compared_word_by_word(shared, page):
    def run(**texts):
        shared.collect([{"id": id, "title": id, "text": text} for id, text in texts.items()], "survey")
        plan = planned(a="reef", b="jetty", c="buoy")
        return shared.research(plan=plan, sources={"collections": ["survey"]}, max_iterations=1)

    before = run(reef="The reef is 1,200 metres of grey rock.", jetty="The jetty is oak.")
    after = run(reef="The reef is 1,350 metres of bare grey rock.", buoy="The buoy is green.")
    page.goto(f"{shared.url}/#/jobs/{after}/compare/{before}")
    claims, gaps, sources = (
        page.locator(".card", has=page.get_by_role("heading", name=name)) for name in ["Claims", "Gaps", "Sources"]
    )
    expect(claims).to_contain_text("1 claim changed, 1 added, 1 the same.")
    expect(claims.locator("del")).to_have_text(["1,200"])
    expect(claims.locator("ins")).to_have_text(["1,350", "bare"])
    expect(claims.locator(".added")).to_contain_text("The buoy is green.")
    expect(gaps.locator(".gone")).to_contain_text("What is the buoy?")
    expect(sources.locator(".added")).to_contain_text("buoy")
