"""Markup in a question, a title, a page or a model's reply stays text, wherever it is shown."""

import io
import zipfile

import docx
import pytest
from playwright.sync_api import expect
from terminal import Terminal

MARKUP = "<img src=x onerror=alert(1)> </p><script>alert(1)</script> ![x](//127.0.0.1/x.png) [y](javascript:alert(1))"
ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\uffff"
ACTIVE = "main img, main script, article img, article script, dialog img, dialog script, [href^='javascript' i]"


@pytest.fixture
def job(service):
    text = f"The tower is Skarn. It shows `{MARKUP}` {ESCAPES}."
    service.collect([{"id": MARKUP, "title": MARKUP + ESCAPES, "url": "javascript:alert(1)", "text": text}], "facts")
    finding = {"claim": f"The tower shows {MARKUP}.", "answer": f"It shows {MARKUP}"}
    service.model.replies["research"] = lambda question, numbered: {
        "findings": [{**finding, "sentences": [n for n, text in numbered if "onerror" in text]}]
        if "tower" in question
        else [],
        "action": "finish" if "tower" in question else "replan",
        "argument": MARKUP + ESCAPES,
    }
    subtasks = [
        {"id": "<b>a", "description": f"What is the tower? {MARKUP}{ESCAPES}", "produces": ["a"]},
        {"id": "b", "description": "What is the moat?", "consumes": ["a"]},
    ]
    return service.research(MARKUP + ESCAPES, plan={"subtasks": subtasks}, depth="quick")


def test_in_every_page_and_in_the_html_export(service, job, page, tmp_path):
    def stays_text(place):
        expect(page.locator(place).last).to_contain_text("<img src=x onerror=alert(1)>")
        expect(page.locator(ACTIVE)).to_have_count(0)

    reply = page.goto(service.url)
    assert "default-src 'none'; script-src 'self';" in reply.headers["content-security-policy"]
    for address in ["jobs", "collections/facts", f"jobs/{job}/compare/{job}", f"jobs/{job}/research"]:
        page.goto(f"{service.url}/#/{address}")
        stays_text("main")
    stays_text(".flow")
    page.locator(".node").first.click()
    stays_text("dialog .quote")
    page.goto(f"{service.url}/#/jobs/{job}/report/1")
    stays_text("mark")
    stays_text("article .gaps")

    (tmp_path / "report.html").write_bytes(service.run("jobs", "report", job, "--format", "html"))
    page.goto((tmp_path / "report.html").as_uri())
    for place in ["h1", "section p:has(a.cite)", ".sources h3", ".passages li"]:
        stays_text(place)
    page.get_by_role("link", name="Citation 1").first.click()
    stays_text(":target")


def test_in_word_and_in_the_diagram(service, job):
    file = io.BytesIO(service.run("jobs", "report", job, "--format", "docx"))
    paragraphs = docx.Document(file).paragraphs
    assert paragraphs[0].style.name == "Title" and paragraphs[0].text.startswith(MARKUP)
    assert b"External" not in zipfile.ZipFile(file).read("word/_rels/document.xml.rels")
    diagram = service.run("jobs", "plan", job, "--format", "mermaid").decode()
    assert "onerror" in diagram and not any(sign in diagram for sign in ["<", "\x1b", "]("])


def test_on_a_terminal(service, job):
    terminal = Terminal(service, "jobs", "watch", job)
    assert terminal.wait() == 0
    assert "[x] What is the tower? <img src=x" in terminal.text()
    assert not any(code in terminal.raw for code in ["\x1b]0;", "\x1b[2J", "\x9b", "\x07"])
