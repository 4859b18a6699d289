"""Locking and unlocking the pages in Chromium."""

from playwright.sync_api import expect

from support.browser import click_button, open_owner_page
from support.indexes import MILL
from support.web import REMOTE_CLIENT_HEADERS


def test_token_rotation_locks_every_open_page_and_shows_a_notice(page, web_client, camera):
    camera.show_scene(MILL)
    open_owner_page(page, web_client, "Landmarks")
    expect(page.locator("#landmark-list")).to_contain_text(MILL)
    kiosk_page = page.context.new_page()
    kiosk_page.set_extra_http_headers(REMOTE_CLIENT_HEADERS)
    kiosk_page.goto(f"{web_client.url}/kiosk#token={web_client.token_store.derive_viewer_token()}")
    expect(kiosk_page.get_by_role("article")).to_contain_text(MILL)
    web_client.token_store.rotate_owner_token()
    expect(page.locator("#lock-notice")).to_contain_text("was replaced")
    expect(page.locator("#landmark-list")).to_be_empty()
    expect(kiosk_page.locator("#invitation")).to_contain_text("link --kiosk")
    expect(kiosk_page.locator("article, #slideshow img")).to_have_count(0)


def test_locking_one_tab_locks_the_others(page, web_client):
    open_owner_page(other_tab := page.context.new_page(), web_client)
    expect(other_tab.locator("#live-image")).to_be_visible()
    open_owner_page(page, web_client, "Device")
    click_button(page, "Lock this browser")
    for tab in (page, other_tab):
        expect(tab.locator("#lock-notice")).to_have_text("This browser was locked.")
        assert web_client.token_store.read_owner_token() not in tab.content()
        tab.reload()
        expect(tab.locator("#lock-screen")).to_be_visible()


def test_invalid_link_keeps_the_stored_token(page, web_client):
    open_owner_page(page, web_client)
    for token in ("x" * 24, web_client.token_store.derive_viewer_token()):
        page.goto(f"{web_client.url}/#token={token}")
        expect(page.get_by_role("status")).to_contain_text("does not unlock")
        page.reload()
        expect(page.locator("#live-image")).to_be_visible()
