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


@pytest.fixture(scope="module")
def module_service(request, tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("shared"))
    yield service.start(**getattr(request.module, "SETTINGS", {})).collect()
    service.stop()


@pytest.fixture
def shared(module_service):
    """One service for all the tests of a file, with the file's `SETTINGS`. Jobs and collections stay in it."""
    yield module_service
    module_service.model.held.clear()
    module_service.model.replies.clear()


# Not for the whole run: Playwright keeps an event loop running, beside which `asyncio.run` refuses to start.
@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test if a page throws, breaks its security policy, or reaches beyond this machine."""
    with browser.new_context() as context:
        page = context.new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        local = ("http://127.0.0.1", "blob:", "data:", "file:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield page
        assert faults == []
