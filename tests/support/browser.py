"""Helpers that drive the pages in Chromium."""

from playwright.sync_api import expect

from support.waiting import TIMEOUT_SECONDS

PHONE_VIEWPORT = {"width": 360, "height": 740}

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


def open_owner_page(page, web_client, tab="Camera"):
    page.goto(f"{web_client.url}/#token={web_client.token_store.read_owner_token()}")
    page.get_by_role("navigation").get_by_text(tab).click()


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def choose_files(page, button_name, contents_by_file_name):
    with page.expect_file_chooser() as chooser:
        click_button(page, button_name)
    chooser.value.set_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in contents_by_file_name.items()]
    )


def submit_name(page, name):
    """Complete the dialog that asks for the name to teach."""
    page.get_by_label("Name", exact=True).fill(name)
    click_button(page, "Teach")


def get_dialog(page, name):
    return page.get_by_role("dialog", name=name, exact=True)
