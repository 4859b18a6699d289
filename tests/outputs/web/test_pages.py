"""The kiosk and the owner's page in Chromium."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from landsight import Index
from landsight.sources.scenes.rendering import LANDMARK_TEXTS
from support.browser import PHONE_VIEWPORT, choose_files, click_button, get_dialog, open_owner_page, submit_name
from support.commands import run_command, start_command
from support.indexes import BRIDGE, CASTLE, LIGHTHOUSE, MILL
from support.waiting import wait_until
from support.web import REMOTE_CLIENT_HEADERS, get_landmark_names, render_jpeg, run_web_server

MARKUP = '<img src=x onerror="document.title=1"> & </h1>'


def test_kiosk_shows_name_photo_and_text_without_interpreting_markup(page, web_client, camera, index):
    page.goto(f"{web_client.url}/kiosk")
    expect(page.locator("#invitation")).to_contain_text("Point the camera")
    camera.show_scene(MILL)
    panel = page.get_by_role("article")
    expect(panel).to_have_text(MILL + LANDMARK_TEXTS[MILL])
    expect(panel.locator("img")).to_have_js_property("naturalWidth", 640)
    index.set_text(MILL, MARKUP)
    index.rename(MILL, MARKUP)
    expect(panel).to_have_text(MARKUP * 2)
    assert page.locator("a, button, input").count() == 0
    camera.show_scene(None)
    expect(panel).to_have_count(0)


@pytest.mark.parametrize("viewport", [PHONE_VIEWPORT, {"width": 800, "height": 480}])
def test_kiosk_fits_a_very_long_name_and_text_in_the_viewport(page, web_client, camera, index, viewport):
    index.set_text(MILL, "word " * 19_000)
    index.rename(MILL, "W" * 40 + " name" * 60)
    camera.show_scene(MILL)
    page.set_viewport_size(viewport)
    page.goto(f"{web_client.url}/kiosk")
    for selector in ("h1", "p", "img"):
        expect(page.get_by_role("article").locator(selector)).to_be_in_viewport(ratio=0.99)


def test_kiosk_hides_the_landmark_when_the_server_stops_and_reconnects_after_a_restart(page, camera, index):
    camera.show_scene(MILL)
    with run_web_server(camera, index) as web_client:
        page.goto(f"{web_client.url}/kiosk")
        expect(page.get_by_role("article")).to_contain_text(MILL)
    expect(page.get_by_role("article")).to_have_count(0)
    expect(page.locator("#invitation")).to_have_text("Back in a moment")
    camera.show_scene(CASTLE)
    with run_web_server(camera, index, port=web_client.port):
        expect(page.get_by_role("article")).to_contain_text(CASTLE)


def test_kiosk_reloads_when_the_server_version_changes(page, camera, index, monkeypatch):
    camera.show_scene(MILL)
    with run_web_server(camera, index) as web_client:
        page.goto(f"{web_client.url}/kiosk")
        expect(page.get_by_role("article")).to_contain_text(MILL)
        page.evaluate("document.body.id = 'before-upgrade'")
    monkeypatch.setattr("landsight.outputs.messages.version", lambda package_name: "99.0")
    with run_web_server(camera, index, port=web_client.port):
        expect(page.locator("#before-upgrade")).to_have_count(0)
        expect(page.get_by_role("article")).to_contain_text(MILL)


def test_remote_kiosk_requires_the_viewer_token(page, web_client, camera):
    camera.show_scene(MILL)
    page.set_extra_http_headers(REMOTE_CLIENT_HEADERS)
    page.goto(f"{web_client.url}/kiosk")
    expect(page.locator("#invitation")).to_contain_text("link --kiosk")
    page.goto(f"{web_client.url}/kiosk#token={web_client.token_store.derive_viewer_token()}")
    expect(page.get_by_role("article").locator("img")).to_have_js_property("naturalWidth", 640)


def test_owner_page_is_locked_after_navigating_back_from_the_kiosk(page, web_client):
    open_owner_page(page, web_client)
    assert "token" not in page.url
    page.goto(f"{web_client.url}/kiosk")
    expect(page.locator("#invitation")).not_to_be_empty()
    page.go_back()
    expect(page.locator("#lock-screen")).to_be_visible()
    page.get_by_label("paste the link").fill(f"{web_client.url}/#token={web_client.token_store.read_owner_token()}")
    click_button(page, "Unlock")
    expect(page.locator("#live-image")).to_be_visible()


def test_cross_origin_page_can_neither_read_nor_modify_the_index(page, web_client, camera, index):
    open_owner_page(page, web_client)
    photo_key = web_client.send_request("GET /api/landmarks").json[0]["photos"][0]
    page.route("http://127.0.0.1:1234/", lambda route: route.fulfill(body="<p>Another site", content_type="text/html"))
    page.goto("http://127.0.0.1:1234/")
    outcomes = page.evaluate(
        """([url, photoKey, name]) => Promise.allSettled([
            fetch(`${url}/api/landmarks`).then((response) => response.json()),
            Object.assign(new Image(), { src: `${url}/api/photos/${photoKey}` }).decode(),
            fetch(`${url}/api/forget?name=${name}`, { method: "POST", mode: "no-cors", credentials: "include" }),
        ]).then((results) => results.map(({ status }) => status))""",
        [web_client.url, photo_key, MILL],
    )
    assert outcomes == ["rejected"] * 3 and MILL in get_landmark_names(index)


def test_onboarding_is_shown_until_the_first_landmark_is_enrolled(page, camera, tmp_path):
    camera.show_scene(BRIDGE)
    with run_web_server(camera, Index(tmp_path / "new.landsight", create=True, profile="classic")) as web_client:
        open_owner_page(page, web_client)
        expect(page.get_by_text("Teach your first landmark")).to_be_visible()
        click_button(page, "Teach this view")
        submit_name(page, MARKUP)
        expect(page.locator("#answer-label")).to_have_text(MARKUP)
        expect(page.locator("#answer-confidence")).to_contain_text("%")
        expect(page.get_by_text("Teach your first landmark")).to_be_hidden()
        click_button(page, "Why?")
        expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(MARKUP)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]


def test_landmarks_tab_uploads_photos_and_edits_and_deletes_a_landmark(page, web_client, index):
    open_owner_page(page, web_client, "Landmarks")
    files = {f"{seed}.jpg": render_jpeg(BRIDGE, seed) for seed in range(2)}
    choose_files(page, "Add photos", files | {"notes.jpg": b"not an image"})
    submit_name(page, "Pönt")
    expect(get_dialog(page, "1 photo could not be taught")).to_contain_text("notes.jpg")
    expect(page.get_by_role("dialog")).to_have_count(1)
    click_button(page, "Close")
    page.get_by_role("searchbox").fill("pont")
    expect(tile := page.locator("#landmark-list .tile")).to_have_text("Pönt2 photos")

    tile.click()
    click_button(page, "Delete this photo")
    click_button(page, "Delete")
    expect(tile).to_have_text("Pönt1 photo")
    page.get_by_label("Text for the kiosk").fill("Red steel")
    page.get_by_label("Name", exact=True).fill(CASTLE)
    click_button(page, "Save")
    expect(get_dialog(page, "This name is in use")).to_contain_text("already")
    click_button(page, "Cancel")
    page.get_by_label("Name", exact=True).fill("Pont Rouge")
    click_button(page, "Save")
    expect(tile).to_have_text("Pont Rouge1 photo")
    assert "Red steel" in [landmark.text for landmark in index.landmarks() if landmark.name == "Pont Rouge"]

    tile.click()
    click_button(page, "Delete this landmark")
    click_button(page, "Delete")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert get_landmark_names(index) == {LIGHTHOUSE, CASTLE, MILL}


def test_review_tab_enrolls_items_as_negatives_and_as_landmarks(page, web_client, camera, index):
    open_owner_page(page, web_client, "Review")
    click_button(page, "Always ignore")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    camera.show_scene(BRIDGE)
    page.get_by_role("button", name="…").click()
    submit_name(page, BRIDGE)
    wait_until(lambda: web_client.send_request("GET /api/state").json["label"] == BRIDGE)
    page.get_by_role("navigation").get_by_text("Landmarks").click()
    expect(page.locator("#negative-example-list img")).to_have_count(1)


def test_review_tab_enrolls_a_low_confidence_item_under_the_suggested_label(page, camera, index):
    camera.show_scene(MILL, seed=4)
    with run_web_server(camera, index, min_confidence=1.0) as web_client:
        open_owner_page(page, web_client, "Review")
        click_button(page, "Yes, teach it")
        expect(page.get_by_role("status")).to_have_text(f"Taught 1 photo of {MILL}.")


def test_device_tab_runs_the_check_restores_a_backup_and_shows_errors(page, web_client, camera, index):
    open_owner_page(page, web_client, "Device")
    click_button(page, "Run the check")
    expect(page.locator("#check-result")).to_contain_text("0%misnamed")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    backup = download.value.path().read_bytes()
    index.forget(MILL)
    choose_files(page, "Import", {"backup.landsight": backup})
    page.get_by_label("bring back").check()
    click_button(page, "Import")
    expect(get_dialog(page, "Imported")).to_contain_text("3 new photos")
    assert MILL in get_landmark_names(index)
    camera.unplug()
    expect(page.locator("#component-list")).to_contain_text("unplugged")
    expect(page.locator("#health-indicator")).to_have_text("Needs attention")


def test_run_logs_how_to_open_both_pages_without_the_token_and_exits_cleanly(page, index):
    with start_command("run", "--index", index.path, "--source", "simulated", "--web", 0) as process:
        line = next(line for line in process.stderr if "http://" in line)
        kiosk_link = re.search(r"http://\S+", line)[0]
        owner_link = run_command(*shlex.split(line.partition(": landsight ")[2])).stdout.strip()
        assert owner_link.partition("token=")[2] not in line
        page.goto(owner_link)
        expect(page.locator("#live-image")).to_be_visible()
        page.goto(kiosk_link)
        expect(page.get_by_role("article")).to_contain_text(re.compile("|".join(get_landmark_names(index))))
        process.terminate()
        assert process.wait() == 0 and "Traceback" not in process.stderr.read()
