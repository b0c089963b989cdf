import os
import shutil

import pytest
from harness import Service
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=40_000)


@pytest.fixture
def site(tmp_path):
    service = Service(tmp_path)
    yield service
    service.model.held.clear()
    service.stop()


@pytest.fixture
def service(site):
    return site.start().collect()


@pytest.fixture
def page():
    """Fails the test if a page throws, breaks its security policy, or reaches beyond this machine."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_context().new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        local = ("http://127.0.0.1", "blob:", "data:", "file:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield page
        assert faults == []
