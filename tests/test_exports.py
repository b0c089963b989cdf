import io
import re

import docx
from playwright.sync_api import expect

TEXTS = [
    {"title": "灯台の記録", "url": "https://example.com/a?b=1&c=2", "text": "The name is 犬吠埼灯台."},
    {"title": "دليل المنارات", "text": "The motto is نور على البحر."},
]


def test_each_export_has_its_table_its_scripts_and_citations_that_lead_to_passages(service, page):
    subtasks = [{"id": name, "description": f"What is the {name}?"} for name in ["name", "motto", "moat"]]
    job = service.collect(TEXTS).research("Свет маяка, with a table", plan={"subtasks": subtasks}, depth="quick")
    quotes = {own["id"]: own["quote"] for own in service.call(f"jobs/{job}/report")["citations"]}
    assert len(quotes) == 2

    word = docx.Document(io.BytesIO(service.open(f"/v1/jobs/{job}/report?format=docx").read()))
    assert [row.cells[1].text for row in word.tables[0].rows][1:] == [
        "犬吠埼灯台 [1]",
        "نور على البحر [2]",
        "not found",
    ]
    assert set(re.findall(r'w:anchor="cite_(\d+)"', word.element.xml)) == {"1", "2"}
    for number, quote in quotes.items():
        assert [quote in own.text for own in word.paragraphs if f'w:name="cite_{number}"' in own._p.xml] == [True]
    assert [link.url for own in word.paragraphs for link in own.hyperlinks if link.address] == [TEXTS[0]["url"]]

    page.goto(f"{service.url}/v1/jobs/{job}/report?format=html")
    expect(page.locator("h1")).to_have_text("Свет маяка, with a table")
    expect(page.locator(".gaps li")).to_contain_text("What is the moat?")
    for number, quote in quotes.items():
        page.get_by_role("cell").get_by_role("link", name=f"Citation {number}").click()
        expect(page.locator(":target")).to_contain_text(quote)
    assert page.pdf().startswith(b"%PDF")
