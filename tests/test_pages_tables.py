"""The pages of tables, schedules and syncs."""

import openpyxl
from harness import press
from playwright.sync_api import expect

SETTINGS = {"INQUIRO_FETCH_ALLOW": "127.0.0.1"}


def test_a_table_is_made_its_cells_open_their_sources_and_it_exports_as_text(shared, page, tmp_path):
    piers = {"a.md": "The depth is 12 fathoms. The sign is =1+1.", "b.md": "The sign is <b>007</b>."}
    shared.collect([{"id": id, "text": text} for id, text in piers.items()], "piers")
    page.goto(f"{shared.url}/#/tables")
    press(page, "New table")
    page.get_by_label("Name").fill("pier survey")
    page.get_by_label("piers").check()
    page.get_by_label("Question", exact=True).fill("Describe this pier")
    page.get_by_label("Columns").fill("depth (number)\nsign")
    press(page, "Research")
    expect(page.locator(".grid tbody :is(th, td)")).to_have_text(
        ["a.md", "12", "=1+1", "b.md", "Not found", "<b>007</b>"]
    )
    expect(page.get_by_role("button", name="Retry failed")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel the rest")).to_be_hidden()
    press(page, "12")
    expect(page.locator("mark")).to_have_text("The depth is 12 fathoms.")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        press(page, "Excel")
    download.value.save_as(tmp_path / "table.xlsx")
    header, first, _ = openpyxl.load_workbook(tmp_path / "table.xlsx").active.rows
    cells = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, first, strict=True)}
    assert [cells[name] for name in ["depth", "sign", "sign_status"]] == [(12, "n"), ("=1+1", "s"), ("found", "s")]


def test_a_schedule_is_made_run_and_changed(shared, page):
    page.goto(f"{shared.url}/#/schedules")
    press(page, "New schedule")
    page.get_by_label("Name").fill("tower watch")
    page.get_by_label("Question", exact=True).fill("What is the tower?")
    page.get_by_label("When").first.fill("soon")
    page.get_by_label("facts").check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cron")
    page.get_by_label("When").first.fill("0 7 29 2 *")
    press(page, "Save")
    press(page, "Run now")
    expect(page.locator(".rows .pill")).to_have_text(["✓Completed"])
    shared.collect([{"id": "new", "text": "The tower is Varde."}])
    press(page, "Run now")
    expect(page.locator(".rows .pill.completed")).to_have_count(2)
    press(page, "Change")
    expect(page.get_by_label("facts")).to_be_checked()
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    press(page, "Save")
    expect(page.locator("p.facts")).to_contain_text("Asia/Tokyo")
    page.locator(".rows a").first.click()
    expect(page.locator("article li").first).to_contain_text("New: The tower is Varde.")


def test_a_sync_is_set_up_and_says_why_it_failed(shared, page):
    shared.call("collections/wiki", method="PUT")
    page.goto(f"{shared.url}/#/collections/wiki")
    press(page, "Sync from a site or bucket")
    page.get_by_label("Address").fill(shared.variables["INQUIRO_WIKIPEDIA_URL"])
    press(page, "Save and sync")
    expect(page.locator(".card .banner.failed")).to_contain_text("HTTP 404; nothing was removed")
    press(page, "Stop syncing")
    expect(page.get_by_role("button", name="Sync from a site or bucket")).to_be_visible()
