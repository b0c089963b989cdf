import io
import json
import re
import urllib.error

import docx
import pypdf
import pytest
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


def test_a_pdf_has_its_table_its_outline_and_citations_that_lead_to_passages(service):
    texts = [
        {"title": f"Σημείωση {n}", "url": f"https://example.com/{n}", "text": f"The lamp{n} is свет number {n}."}
        for n in range(14)
    ]
    subtasks = [{"id": f"lamp{n}", "description": f"What is the lamp{n}?"} for n in range(14)]
    job = service.collect(texts).research("Lamps, with a table", plan={"subtasks": subtasks}, depth="quick")
    quotes = {own["id"]: own["quote"] for own in service.call(f"jobs/{job}/report")["citations"]}
    reply = service.open(f"/v1/jobs/{job}/report?format=pdf")
    assert reply.headers["content-type"] == "application/pdf"
    pdf = pypdf.PdfReader(io.BytesIO(reply.read()), strict=True)
    count = len(pdf.pages)
    assert count > 1 and pdf.pages[-1].extract_text().endswith(f"{count} / {count}")
    assert [pdf.outline[0].title, pdf.outline[-1].title] == ["Lamps, with a table", "Sources"]
    assert re.search(r"lamp3\S*\s+свет number 3", pdf.pages[0].extract_text())

    def text_between(page, low, high):
        found = []
        page.extract_text(visitor_text=lambda text, _, at, *__: low < at[5] < high and found.append(text))
        return "".join(found)

    links = [own.get_object() for page in pdf.pages for own in page.get("/Annots", [])]
    assert {own["/A"]["/URI"] for own in links if "/A" in own} == {own["url"] for own in texts}
    places = [(pdf.get_page_number(own["/Dest"][0].get_object()), own["/Dest"][3]) for own in links if "/Dest" in own]
    reached = {text_between(pdf.pages[page], top - 20, top) for page, top in set(places)}
    assert len(quotes) == len(reached) == 14
    assert all(any(f"[{number}]" in own and quote in own for own in reached) for number, quote in quotes.items())


def test_a_pdf_in_a_script_with_no_font_is_refused_by_name(service):
    job = service.research("Tell me about the tower \U00011380\U00011382")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        service.open(f"/v1/jobs/{job}/report?format=pdf")
    problem = json.load(refusal.value)
    assert (problem["status"], problem["code"]) == (422, "no_font")
    assert "no font for the Tulu Tigalari script" in problem["detail"]
