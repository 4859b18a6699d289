"""The owner's page in Chromium: double taps, uploads and concurrent edits lose no photos and no unsaved text."""

import pytest
from playwright.sync_api import expect

from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
from support.browser import choose_files, click_button, get_dialog, open_owner_page, submit_name
from support.indexes import BRIDGE, CASTLE, LIGHTHOUSE, MILL
from support.waiting import wait_until
from support.web import get_landmark_names, render_jpeg

TEXT_LABEL = "Text for the kiosk"


def open_editor(page, web_client, name):
    open_owner_page(page, web_client, "Landmarks")
    page.locator("#landmark-list .tile", has_text=name).click()


def find_landmark(index, name):
    return next((landmark for landmark in index.landmarks() if landmark.name == name), None)


def render_files(name, seeds):
    return {f"{seed}.jpg": render_jpeg(name, seed) for seed in seeds}


def enroll_camera_frame(page, name):
    click_button(page, "Teach this view")
    submit_name(page, name)


def simulate_double_tap(page, first_target, get_second_target):
    """Click `first_target`, then the center of `get_second_target()`. The page's timers are paused in between."""
    first_target.click(trial=True)
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 2"))
    first_target.click()
    box = get_second_target().bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.clock.resume()


def intercept_uploads(page):
    """Return a function that waits for the next upload and returns its paused route."""
    routes = []
    page.route("**/api/teach?*", lambda route: routes.append(route))

    def wait_for_route():
        wait_until(lambda: page.wait_for_timeout(10) or routes)
        return routes.pop()

    return wait_for_route


def test_double_tap_on_delete_does_not_confirm_and_a_deletion_can_be_undone(page, web_client, index):
    page.clock.install()
    initial_landmarks = index.landmarks()
    open_editor(page, web_client, MILL)
    confirm_button = page.get_by_role("button", name="Delete", exact=True)
    simulate_double_tap(page, page.get_by_role("button", name="Delete this landmark"), lambda: confirm_button)
    click_button(page, "Cancel")
    assert index.landmarks() == initial_landmarks
    click_button(page, "Delete this landmark")
    click_button(page, "Delete")
    expect(page.get_by_role("status")).to_contain_text(f"Deleted {MILL}")
    assert MILL not in get_landmark_names(index)
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.locator("#landmark-list .tile")).to_have_count(3)
    assert index.landmarks() == initial_landmarks


def test_double_tap_on_dismiss_removes_one_review_item(page, web_client, camera):
    page.clock.install()
    open_owner_page(page, web_client, "Review")
    tiles = page.locator("#review-list .tile")
    expect(tiles).to_have_count(1)
    camera.show_scene(BRIDGE)
    expect(tiles).to_have_count(2)
    dismiss_button = page.get_by_role("button", name="Dismiss").first

    def wait_for_next_tile():
        expect(tiles).to_have_count(1)
        return dismiss_button

    delete_requests = []
    page.on("request", lambda request: request.method == "DELETE" and delete_requests.append(request))
    simulate_double_tap(page, dismiss_button, wait_for_next_tile)
    dismiss_button.click(trial=True)
    assert len(delete_requests) == len(web_client.send_owner_request("GET /api/recent").json) == 1


def test_photo_deletion_can_be_undone_while_the_editor_is_open(page, web_client):
    open_editor(page, web_client, MILL)
    click_button(page, "Delete this photo")
    click_button(page, "Delete")
    expect(photos := get_dialog(page, MILL).locator(".photo-grid img")).to_have_count(2)
    click_button(page, "Undo")
    expect(photos).to_have_count(3)


def test_change_list_undoes_redoes_and_erases_a_deletion(page, web_client, index):
    open_owner_page(page, web_client, "Device")
    index.forget(MILL)
    expect(change_list := page.locator("#change-list")).to_contain_text(f"Deleted '{MILL}'")
    for label, expected_names in (("Undo", {LIGHTHOUSE, CASTLE, MILL}), ("Redo", {LIGHTHOUSE, CASTLE})):
        change_list.get_by_role("button", name=label).click()
        expect(change_list.get_by_role("button", name=label)).to_have_count(0)
        assert get_landmark_names(index) == expected_names
    click_button(page, "Erase for good")
    click_button(page, "Erase")
    expect(change_list).to_have_text("Nothing to undo.")
    assert not list(index.path.parent.glob("*.undo"))


@pytest.mark.parametrize("is_deleted", [False, True])
def test_upload_continues_after_a_concurrent_rename_and_stops_after_a_deletion(page, web_client, index, is_deleted):
    open_owner_page(page, web_client, "Landmarks")
    wait_for_route = intercept_uploads(page)
    choose_files(page, "Add photos", render_files(BRIDGE, range(3)))
    submit_name(page, "Pont")
    wait_for_route().continue_()
    second_route = wait_for_route()
    index.forget("Pont") if is_deleted else index.rename("Pont", "Bridge")
    second_route.continue_()
    if is_deleted:
        expect(get_dialog(page, "1 photo could not be taught")).to_contain_text("was deleted")
        assert get_landmark_names(index) == {LIGHTHOUSE, CASTLE, MILL}
    else:
        wait_for_route().continue_()
        expect(page.get_by_role("status")).to_contain_text("Taught 3 photos")
        assert (find_landmark(index, "Bridge").photos, find_landmark(index, "Pont")) == (3, None)


def test_closing_the_editor_during_an_upload_offers_to_stop_it(page, web_client, index):
    open_editor(page, web_client, MILL)
    wait_for_route = intercept_uploads(page)
    choose_files(page, "Add photos", render_files(MILL, range(5, 9)))
    first_route = wait_for_route()
    click_button(page, "Close")
    click_button(page, "Stop uploading")
    expect(page.get_by_role("dialog")).to_have_count(0)
    first_route.continue_()
    expect(page.get_by_role("status")).to_contain_text("Stopped with 3 photos left")
    assert find_landmark(index, MILL).photos == 4


@pytest.mark.parametrize("choice", ["Rename", "Replace", "Cancel"])
def test_enrolling_a_frame_that_matches_another_landmark_opens_the_conflict_dialog(
    page, web_client, camera, index, choice
):
    initial_landmark = find_landmark(index, MILL)
    camera.show_scene(MILL)
    web_client.wait_for_camera_label(MILL)
    open_owner_page(page, web_client)
    enroll_camera_frame(page, "Windmill")
    expect(get_dialog(page, "This view is known")).to_contain_text(f"It matches {MILL}")
    assert "Windmill" not in get_landmark_names(index)
    click_button(page, choice)
    if choice == "Cancel":
        expect(page.get_by_role("dialog")).to_have_count(1)
        assert (find_landmark(index, MILL), find_landmark(index, "Windmill")) == (initial_landmark, None)
        return
    expect(page.locator("#answer-label")).to_have_text("Windmill")
    assert (find_landmark(index, "Windmill").id == initial_landmark.id) == (choice == "Rename")


def test_enrolling_a_frame_can_replace_a_matching_negative_example(page, web_client, camera, index):
    index.ignore(render_image(BRIDGE, 1))
    camera.show_scene(BRIDGE)
    wait_until(lambda: len(web_client.send_owner_request("GET /api/recent").json))
    open_owner_page(page, web_client)
    enroll_camera_frame(page, BRIDGE)
    expect(get_dialog(page, "This view is known")).to_contain_text("ignored view")
    click_button(page, "Replace")
    expect(page.locator("#answer-label")).to_have_text(BRIDGE)
    assert web_client.send_owner_request("GET /api/ignored").json == []


def test_enrolling_a_recognized_frame_as_a_negative_opens_the_conflict_dialog(page, web_client, camera):
    camera.show_scene(MILL)
    web_client.wait_for_camera_label(MILL)
    open_owner_page(page, web_client)
    click_button(page, "Ignore this view")
    expect(get_dialog(page, "This view is known")).to_contain_text(MILL)
    assert web_client.send_owner_request("GET /api/ignored").json == []
    click_button(page, "Replace")
    expect(page.locator("#answer-label")).to_have_text("No match")


def test_name_in_another_letter_case_enrolls_into_the_existing_landmark(page, web_client, index):
    open_owner_page(page, web_client, "Landmarks")
    choose_files(page, "Add photos", render_files(MILL, [5]))
    submit_name(page, MILL.lower())
    expect(page.get_by_role("status")).to_have_text(f"Taught 1 photo of {MILL}.")
    assert find_landmark(index, MILL).photos == 4


@pytest.mark.parametrize("is_renamed", [False, True])
def test_merging_landmarks_includes_the_unsaved_text(page, web_client, index, is_renamed):
    open_editor(page, web_client, MILL)
    page.get_by_label(TEXT_LABEL).fill("Typed.")
    if is_renamed:
        page.get_by_label("Name", exact=True).fill(CASTLE.upper())
        click_button(page, "Save")
    else:
        click_button(page, "Merge into…")
        page.get_by_role("combobox").select_option(label=CASTLE)
    click_button(page, "Merge")
    expect(page.get_by_role("dialog")).to_have_count(0)
    merged_landmark = find_landmark(index, CASTLE)
    assert (merged_landmark.photos, merged_landmark.text) == (6, f"{LANDMARK_TEXTS[CASTLE]}\n\nTyped.")
    assert MILL not in get_landmark_names(index)


def test_concurrently_edited_text_is_overwritten_only_after_confirmation(page, web_client, index):
    open_editor(page, web_client, MILL)
    page.get_by_label(TEXT_LABEL).fill("Local edit.")
    index.set_text(MILL, "Remote edit.")
    for choice, expected_text in (("Cancel", "Remote edit."), ("Overwrite", "Local edit.")):
        expect(page.get_by_label(TEXT_LABEL)).to_have_value("Local edit.")
        click_button(page, "Save")
        expect(get_dialog(page, "Changed meanwhile")).to_contain_text("Remote edit.")
        click_button(page, choice)
        expect(page.get_by_role("dialog")).to_have_count(1 if choice == "Cancel" else 0)
        assert find_landmark(index, MILL).text == expected_text


def test_editor_retains_unsaved_text_when_its_landmark_is_deleted_concurrently(page, web_client, index):
    open_editor(page, web_client, MILL)
    page.get_by_label(TEXT_LABEL).fill("Local edit.")
    index.forget(MILL)
    expect(get_dialog(page, MILL)).to_contain_text("was deleted")
    expect(page.get_by_label(TEXT_LABEL)).to_have_value("Local edit.")


@pytest.mark.parametrize(
    "close_dialog",
    [lambda page: click_button(page, "Close"), lambda page: page.keyboard.press("Escape"), lambda page: page.go_back()],
    ids=["Close", "Escape", "Back"],
)
def test_closing_the_editor_requires_confirmation_only_with_unsaved_text(page, web_client, close_dialog):
    open_editor(page, web_client, MILL)
    close_dialog(page)
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.locator("#landmark-list .tile", has_text=MILL).click()
    page.get_by_label(TEXT_LABEL).fill("Local edit.")
    for choice in ("Cancel", "Discard"):
        expect(page.get_by_label(TEXT_LABEL)).to_have_value("Local edit.")
        close_dialog(page)
        expect(get_dialog(page, "Discard what you typed?")).to_be_visible()
        click_button(page, choice)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("#landmarks-page")).to_be_visible()


@pytest.mark.parametrize(
    "damage_content",
    [lambda content: content[:5000], lambda content: b"x" * 5000, lambda content: b""],
    ids=["truncated", "overwritten", "emptied"],
)
def test_importing_a_backup_repairs_a_damaged_index(page, web_client, camera, index, damage_content):
    backup = web_client.send_owner_request("GET /api/backup").body
    index.path.write_bytes(damage_content(backup))
    camera.show_scene(MILL)
    open_owner_page(page, web_client, "Device")
    expect(page.locator("#health-indicator")).to_have_text("Needs attention")
    choose_files(page, "Import", {"backup.landsight": backup})
    click_button(page, "Import")
    expect(get_dialog(page, "Imported")).to_contain_text("9 new photos")
    expect(page.locator("#health-indicator")).to_have_text("All is well")
    web_client.wait_for_camera_label(MILL)
