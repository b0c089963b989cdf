"""Links to a report, made and opened in Chromium."""

from playwright.sync_api import expect


def open_report(page, service, job):
    page.goto(f"{service.url}/#/jobs")
    page.get_by_label("Key").fill(service.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    page.goto(f"{service.url}/#/jobs/{job}/report")


def test_a_link_is_made_copied_opened_with_no_key_or_script_and_revoked(service, page):
    job = service.research()
    service.require_key()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 360, "height": 700})
    open_report(page, service, job)
    expect(page.get_by_text("No link leads to this report")).to_be_visible()
    page.get_by_label("Expires in").select_option("30")
    page.get_by_role("button", name="Make a link").click()
    expect(page.get_by_label("New link")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    visitor = page.context.browser.new_context(java_script_enabled=False).new_page()
    requests = []
    visitor.on("request", lambda request: requests.append(request.url))
    link = page.evaluate("navigator.clipboard.readText()")
    visitor.goto(link)
    visitor.get_by_role("link", name="Citation 1").first.click()
    expect(visitor.locator(":target")).to_contain_text("Skarn")
    assert requests == [link]

    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No link leads to this report")).to_be_visible()
    expect(page.get_by_label("New link")).to_have_count(0)
    assert visitor.reload().status == 404
    expect(visitor.get_by_role("heading")).to_have_text("This link does not work")


def test_a_reader_is_not_offered_links(service, page):
    job = service.research()
    service.key = service.run("keys", "create", "--tenant", "default", "--role", "reader").decode().strip()
    open_report(page, service, job)
    expect(page.locator("#cite-1")).to_be_visible()
    expect(page.get_by_role("heading", name="Share")).to_have_count(0)
