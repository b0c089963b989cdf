"""A citation or a search hit opens its source: a PDF on its page, and anything else as rendered text."""

import io
import urllib.error
import urllib.request

import pypdf
import pytest
from harness import DIRECT
from playwright.sync_api import expect

FILLER = "<p>Ships pass the cape by day and by night.</p>"
SURVEY = f"""<h1>Survey</h1>{FILLER}<div style="break-before: page">{FILLER * 20}
    <p style="color: #f00">The tower is Skarn.</p>{FILLER}</div><p style="break-before: page">Nothing follows.</p>"""
NOTES = """# Lights

- Oil, in **casks**
- [Wicks](javascript:alert(1)) ![seal](http://127.0.0.1:9/seal.png) <img src=x onerror=alert(1)>

| Station | Keeper |
|---|---|
| Holm | Ada Brun |
| Skarn | Ilse Varn |
"""
# The share of the image's red pixels that lie in the box, and of the box's width that they span.
RED_IN_BOX = """async (sheet) => {
    const [image, box] = [sheet.querySelector("img"), sheet.querySelector("mark").getBoundingClientRect()];
    await image.decode();
    const shown = image.getBoundingClientRect(), [width, height] = [shown.width | 0, shown.height | 0];
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    canvas.drawImage(image, 0, 0, width, height);
    const { data } = canvas.getImageData(0, 0, width, height), red = [];
    for (let at = 0; at < width * height; at++)
        if (data[4 * at] > data[4 * at + 1] + 80) red.push([shown.left + at % width, shown.top + at / width]);
    const inside = red.filter(([x, y]) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
    const across = inside.map(([x]) => x);
    return [inside.length / red.length, (Math.max(...across) - Math.min(...across)) / box.width];
}"""


def printed(page, html):
    page.set_content(f'<body style="font-family: DejaVu Sans">{html}')
    return page.pdf()


def upload(service, name, content):
    head = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'.encode()
    headers = {"Content-Type": "multipart/form-data; boundary=edge"}
    url = f"{service.url}/v1/collections/facts/documents"
    service.call("collections/facts", method="PUT")
    DIRECT.open(urllib.request.Request(url, head + content + b"\r\n--edge--\r\n", headers))


def ask(service):
    plan = {"subtasks": [{"id": "tower", "description": "What is the tower?"}]}
    job = service.research(plan=plan, depth="quick")
    return job, service.call(f"jobs/{job}/report")["citations"][0]


def status(service, route):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        service.call(route)
    return refusal.value.code


def search(service, page, words):
    page.goto(f"{service.url}/#/search")
    page.get_by_label("Words or a question").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_be_visible()


@pytest.mark.parametrize("width", [1280, 360])
def test_a_citation_opens_on_its_page_whose_neighbours_and_text_are_a_key_away(site, page, width):
    service = site.start()
    upload(service, "deep/survey.pdf", printed(page, SURVEY))
    job, _ = ask(service)
    page.set_viewport_size({"width": width, "height": 640})
    page.goto(f"{service.url}/#/jobs/{job}/report/1")
    expect(page.get_by_alt_text("Page 2, with this passage highlighted: The tower is Skarn.")).to_be_visible()
    expect(page.locator("mark")).to_be_in_viewport(ratio=1)
    covered, filled = page.locator(".source-sheet").evaluate(RED_IN_BOX)
    assert covered > 0.99 and filled > 0.85
    assert page.locator("dialog .body").evaluate("body => body.scrollWidth <= body.clientWidth")

    page.get_by_role("button", name="Next page").press("Enter")
    expect(page.get_by_alt_text("Page 3", exact=True)).to_be_visible()
    expect(page.locator("mark")).to_have_count(0)
    page.get_by_role("button", name="Back to the passage").press("Enter")
    expect(page.locator("mark")).to_be_in_viewport()
    page.get_by_role("button", name="Text", exact=True).press("Enter")
    expect(page.locator("mark")).to_have_text("The tower is Skarn.")
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Text", exact=True)).to_be_focused()


def test_a_passage_that_runs_from_right_to_left_is_placed(site, page):
    service, passage = site.start(), "منارة الإسكندرية من عجائب الدنيا"
    upload(service, "a.pdf", printed(page, f'<p dir="rtl">مرحبا بكم. {passage} وقد دمرت.</p>'))
    start = service.call("collections/facts/documents/a.pdf")["text"].index("منارة")
    route = "collections/facts/pages/1?document=a.pdf"
    [greeting] = service.call(f"{route}&start=0&end={start}")["boxes"]
    drawn = service.call(f"{route}&start={start}&end={start + len(passage)}")
    [box] = drawn["boxes"]
    assert drawn["placement"] == "whole" and box["width"] > 2 * greeting["width"]
    assert box["left"] + box["width"] == pytest.approx(greeting["left"], abs=0.02)


def test_a_page_is_drawn_only_from_the_version_that_was_read_and_only_for_its_tenant(site, page):
    service, survey = site.start(), printed(page, SURVEY)
    upload(service, "survey.pdf", survey)
    job, citation = ask(service)
    source, document = f"jobs/{job}/sources/{citation['source_id']}", "?document=survey.pdf"
    assert service.call(f"{source}/pages/1")["image"].startswith("data:image/png;base64,")
    assert [status(service, f"{source}/pages/{number}") for number in [0, 4]] == [404, 404]
    for query in ["start=5", "start=9&end=2", "start=0&end=99999", "context=500001"]:
        assert status(service, f"{source}/view?{query}") == 422

    # Another file, with the very same text.
    turned, copy = pypdf.PdfWriter(io.BytesIO(survey)), io.BytesIO()
    turned.pages[1].rotate(180)
    turned.write(copy)
    upload(service, "survey.pdf", copy.getvalue())
    assert service.call(f"collections/facts/view{document}")["source"]["id"] == citation["source_id"]
    assert status(service, f"{source}/pages/2") == 404
    page.goto(f"{service.url}/#/jobs/{job}/report/1")
    expect(page.get_by_role("dialog")).to_contain_text("removed or replaced since the job read it")
    expect(page.locator("mark")).to_have_text("The tower is Skarn.")
    expect(page.locator("dialog img")).to_have_count(0)
    assert status(service, f"collections/facts/pages/1{document}&source_id=0000") == 409

    service.require_key("other")
    routes = [f"{source}/view", f"{source}/pages/1", f"collections/facts/view{document}"]
    assert {status(service, route) for route in [*routes, f"collections/facts/pages/1{document}"]} == {404}


def test_a_hit_opens_rendered_with_its_table_and_is_not_marked_in_a_later_version(site, page):
    service = site.start()
    upload(service, "notes.md", NOTES.encode())
    search(service, page, "Ilse Varn")
    page.locator(".hit button").first.click()
    drawer = page.get_by_role("dialog")
    expect(drawer.get_by_role("heading", name="Lights")).to_be_visible()
    expect(drawer.get_by_role("listitem")).to_have_text(["Oil, in casks", "Wicks seal <img src=x onerror=alert(1)>"])
    expect(drawer.locator("th")).to_have_text(["Station", "Keeper"])
    expect(drawer.locator("td mark").last).to_have_text("Ilse Varn")
    expect(drawer.locator("a, img")).to_have_count(0)

    page.keyboard.press("Escape")
    upload(service, "notes.md", b"Closed.")
    page.locator(".hit button").first.click()
    expect(drawer).to_contain_text("replaced since this search")
    expect(drawer.locator("mark")).to_have_count(0)


def test_pages_whose_file_was_not_kept_open_as_text_that_says_so(site, page):
    service = site.start().collect([{"id": "old.pdf", "text": "A cover.\fThe tower is Skarn.\f"}])
    page.goto(f"{service.url}/#/jobs/{ask(service)[0]}/report/1")
    expect(page.get_by_role("dialog")).to_contain_text("The original file was not kept")
    expect(page.locator("mark")).to_have_text("The tower is Skarn.")
