"""Files on their way into a collection, and the collections that they make."""

from harness import choose_files, press
from playwright.sync_api import expect


def drop(page, *paths):
    """As a file manager does. A script cannot make an event that carries a folder."""
    box, session = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in ["dragEnter", "dragOver", "drop"]:
        session.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data})


def documents_in(service):
    return {own["name"]: own["documents"] for own in service.call("collections")["items"]}


def files_shown(page):
    return page.locator("td:nth-child(2)")


def test_a_dropped_folder_is_stored_by_its_paths_and_only_once(shared, page, tmp_path):
    folder = tmp_path / "notes"
    for name in ["lamp.md", "old/door.md", ".git/config.md"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"This is {name}.")
    shared.call("collections/dropped", method="PUT")
    page.goto(f"{shared.url}/#/collections/dropped")
    drop(page, folder)
    expect(files_shown(page)).to_have_text(["notes/old/door.md", "notes/lamp.md"])
    expect(page.get_by_text("2 files stored.")).to_be_visible()
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_text("2 files stored, of which 2 had been already.")).to_be_visible()
    assert documents_in(shared)["dropped"] == 2


def test_an_interrupted_upload_says_what_is_stored_refused_and_left(shared, page):
    shared.call("collections/cut", method="PUT")
    page.goto(f"{shared.url}/#/collections/cut")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    sent = []

    def cut_off_at_the_third(route):
        if route.request.method == "POST":
            sent.append(route.request)
        return route.abort() if len(sent) > 2 else route.continue_()

    page.route("**/v1/collections/**", cut_off_at_the_third)
    choose_files(page, [("a.md", b"One."), ("broken.pdf", b"%PDF"), ("b.md", b"Two."), ("c.md", b"Three.")])
    expect(page.get_by_text("The upload stopped with 2 files left")).to_be_visible()
    expect(page.get_by_text("1 file stored.")).to_be_visible()
    expect(page.get_by_text("This list may be out of date")).to_be_visible()
    expect(page.get_by_text("No documents yet")).to_have_count(0)

    page.unroute("**/v1/collections/**")
    page.get_by_role("link", name="Collections").click()
    page.get_by_role("link", name="cut", exact=True).click()
    press(page, "Send the rest")
    expect(files_shown(page)).to_have_text(["a.md", "b.md", "c.md"])
    expect(page.locator("details.failed")).to_contain_text("broken.pdf")


def test_asking_leaves_one_named_collection_and_no_empty_one(shared, page):
    before = documents_in(shared)
    page.goto(shared.url)
    page.get_by_label("Question").fill("What is the lamp?")
    page.get_by_text("My sources").click()
    choose_files(page, [("broken.pdf", b"%PDF")])
    press(page, "Research")
    expect(page.get_by_role("alert")).to_have_text("None of the files could be read.")
    assert documents_in(shared) == before

    choose_files(page, [("lamp.md", b"The lamp is electric.")])
    page.get_by_label("Keep them in the collection").fill("Lamps")
    page.get_by_label("Dollars").fill("0")
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text("must be above 0")
    page.get_by_label("Dollars").fill("")
    press(page, "Research")
    expect(page.get_by_role("link", name="Read the report")).to_be_visible()
    assert documents_in(shared) == before | {"Lamps": 1}


def test_collections_are_renamed_searched_and_cleared_of_empty_ones(shared, page):
    shared.collect(
        [{"id": f"{name}.md", "title": name, "text": "Wood."} for name in ["hazel", "Alder", "birch"]], "Files"
    )
    for name in ["unused 1", "unused 2"]:
        shared.call(f"collections/{name.replace(' ', '%20')}", method="PUT")
    page.goto(f"{shared.url}/#/collections/Files")
    expect(files_shown(page)).to_have_text(["Alder.md", "birch.md", "hazel.md"])
    press(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("facts")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("There is already a collection named “facts”")
    page.get_by_role("textbox", name="Name").fill("Trees? 50/50")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Trees? 50/50")
    page.get_by_label("Find a document").fill("BIR")
    page.keyboard.press("Enter")
    expect(files_shown(page)).to_have_text(["birch.md"])
    page.reload()
    expect(files_shown(page)).to_have_text(["birch.md"])

    page.get_by_role("link", name="Collections").click()
    press(page, "Delete the empty ones")
    expect(page.get_by_role("dialog")).to_contain_text("unused 2")
    shared.collect(["Just in time."], "unused%202")
    press(page, "Delete")
    expect(page.get_by_role("button", name="Delete the empty ones")).to_be_hidden()
    left = documents_in(shared)
    assert "unused 1" not in left and left["unused 2"] == 1 and left["Trees? 50/50"] == 3
