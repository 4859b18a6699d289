"""Fixtures for the web server and Chromium."""

import re

import pytest
from playwright.sync_api import sync_playwright

from support.browser import PHONE_VIEWPORT
from support.programs import require_program

_LOCAL_URL_PATTERN = re.compile(r"http://127\.0\.0\.1:|data:")


@pytest.fixture
def web_client(camera, index):
    from support.web import run_web_server  # Every test run loads this plugin, but few need the server.

    with run_web_server(camera, index) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    chromium_path = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error or on a request to a host other than 127.0.0.1."""
    script_errors, request_urls = [], []
    with browser.new_context(viewport=PHONE_VIEWPORT, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: script_errors.append(error))
        page.on("request", lambda request: request_urls.append(request.url))
        yield page
    assert script_errors == []
    assert [url for url in request_urls if not _LOCAL_URL_PATTERN.match(url)] == []
