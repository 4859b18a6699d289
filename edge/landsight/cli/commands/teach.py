from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_message, print_result, print_undo_hint, require_confirmation
from landsight.cli.options import index_options, source_option
from landsight.recognition.profile_specs import format_profile_choices
from landsight.text import format_count, format_counts

if TYPE_CHECKING:
    from landsight import Index, Taught
    from landsight.enrollment.directory import Removal


@click.command("teach")
@click.argument("input_paths", nargs=-1, type=click.Path(path_type=Path), metavar="DIRECTORY | PHOTO...")
@click.option("--name", help="Teach all the photos as this one landmark.")
@click.option("--ignore", "is_negative", is_flag=True, help="Teach negative examples: scenes that must stay unknown.")
@click.option("--camera", "use_camera", is_flag=True, help="Teach from the camera instead of from photos.")
@source_option
@click.option(
    "--profile",
    "profile_name",
    metavar="PROFILE",
    help=f"{format_profile_choices()}; or a feature name or a model file, which is calibrated on your photos.",
)
@click.option("--sync", is_flag=True, help="Also list and remove the photos whose files are no longer in DIRECTORY.")
@click.option(
    "--yes", "is_confirmed", is_flag=True, help="Do not ask before --sync removes anything. Required in scripts."
)
@index_options
def command(
    input_paths: tuple[Path, ...],
    name: str | None,
    is_negative: bool,
    use_camera: bool,
    source_spec: str | None,
    profile_name: str | None,
    sync: bool,
    is_confirmed: bool,
    index_path: Path | None,
    settings_path: Path | None,
) -> None:
    """Teach landmarks from photos.

    Each subdirectory of DIRECTORY is one landmark, and so is each top-level photo. Teaching a directory again adds
    only the new photos.

    \b
    Examples:
      landsight teach photos/
      landsight teach --name "Town hall" front.jpg side.jpg
      landsight teach --name "Blue vase" --camera
      landsight teach --profile fast
    """
    has_single_target = name is not None or is_negative
    use_camera = use_camera or source_spec is not None
    if name is not None and is_negative:
        raise click.UsageError("A negative example has no name. Leave out --name or --ignore.")
    if use_camera and input_paths:
        raise click.UsageError("Teach either from the camera or from photos, not both at once.")
    if not input_paths and not use_camera and (has_single_target or not profile_name):
        raise click.UsageError("Name a directory of landmarks, or photos with --name, or give --camera.")
    if not has_single_target and (len(input_paths) > 1 or any(path.is_file() for path in input_paths)):
        raise click.UsageError("Give one directory of landmarks, or use --name to name the landmark in the photos.")
    if sync and (has_single_target or not input_paths):
        raise click.UsageError("--sync needs a directory of landmarks. Name one, without --name or --ignore.")

    config = CommandConfig(settings_path, index_path, {"source": source_spec})
    # --profile alone creates the default index, for teaching on the device. A nonexistent --index is probably a typo.
    index = config.open_index(create=bool(input_paths) or use_camera or index_path is None, profile_name=profile_name)
    result = None
    if use_camera:
        from landsight.cli.camera_access import open_camera_control

        with open_camera_control(
            config, allow_service=source_spec is None, create_index=True, profile_name=profile_name
        ) as camera:
            result = camera.enroll_negative_from_camera() if is_negative else camera.enroll_from_camera(name)
        if name is None and result.landmarks:
            result.notes.append(f"It is called '{result.landmarks[0]}'. `landsight rename` changes that.")
    elif not input_paths:
        index.refresh()
    elif name is not None:
        result = _enroll_files(input_paths, partial(index.teach, name))
    elif is_negative:
        result = _enroll_files(input_paths, index.ignore)
    else:
        result = index.teach_folder(input_paths[0], sync=sync and partial(_confirm_removals, is_confirmed=is_confirmed))
    if result:
        _print_enrollment_result(result)
    _print_index_summary(index)
    if result and any(skipped.is_failure for skipped in result.skipped):
        raise SystemExit(1)


def _enroll_files(input_paths: Sequence[Path], enroll_images: Callable[[list[Path]], Taught]) -> Taught:
    from landsight.enrollment.directory_scan import report_unused_images
    from landsight.frames.directories import expand_directories

    unused_paths: list[Path] = []
    image_paths = list(map(Path, expand_directories(map(str, input_paths), unused_paths.append)))
    result = enroll_images(image_paths)
    result.skipped += report_unused_images(unused_paths, image_paths)
    return result


def _confirm_removals(removals: Sequence[Removal], is_confirmed: bool) -> None:
    for removal in removals:
        if removal.is_text:
            print_result(f"To be removed: the text of {removal.landmark}")
        elif removal.destination:
            print_result(f"Moved to {removal.destination}: {removal.landmark}/{removal.file_name}")
        else:
            print_result(f"No longer in the directory: {removal.landmark}/{removal.file_name}")
    if not is_confirmed:
        require_confirmation(f"Apply {format_count(len(removals), 'removal')} to the index?")


def _print_enrollment_result(result: Taught) -> None:
    for skipped in result.skipped:
        print_message(f"Skipped {skipped.source}: {skipped.reason}")
    headline = f"Taught {format_count(result.added, 'new photo')}"
    if result.landmarks:
        headline += f" of {format_count(len(result.landmarks), 'landmark')}"
    counts = {"known already": result.known, "removed": result.removed, "skipped": len(result.skipped)}
    print_result(format_counts(headline, counts))
    for note in result.notes:
        print_result(note)
    if result.change_id:
        print_undo_hint()


def _print_index_summary(index: Index) -> None:
    landmarks = index.landmarks()
    photo_count = sum(landmark.photos for landmark in landmarks)
    print_result(
        f"{index.path} holds {format_count(len(landmarks), 'landmark')} in {format_count(photo_count, 'photo')}, "
        f"with the profile {index.profile.name}."
    )
