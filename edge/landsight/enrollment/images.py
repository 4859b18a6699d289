"""Enrollment of images: each is stored as a reference JPEG with its descriptors."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from landsight.enrollment.results import Skipped, Taught
from landsight.enrollment.spool import EncodedPhoto, Spool, SpoolHandle
from landsight.enrollment.targets import SelectLandmark
from landsight.enrollment.transaction import IndexUpdate
from landsight.errors import IndexFileError, PictureError
from landsight.files import compute_content_hash
from landsight.frames.blank import is_blank
from landsight.frames.pictures import ImageInput, encode_jpeg, is_single_image, load_content, read_frame, read_image
from landsight.index.reader import IndexReader
from landsight.index.records import Provenance, map_photos_by_hash
from landsight.index.writer import IndexWriter
from landsight.parallel import map_images

REFERENCE_LONG_SIDE = 640
_MAX_REFERENCE_BYTES = 54_000
_JPEG_QUALITIES = (85, 70, 55, 40, 25, 10)


@dataclass(frozen=True)
class EnrollmentItem:
    image: ImageInput
    provenance: Provenance
    source: str
    """Identifies the image in messages."""


@dataclass(frozen=True)
class EncodedItem:
    item: EnrollmentItem
    content_hash: str
    spool_handle: SpoolHandle | None
    """None if the image was not encoded, because it is in the index already."""


def enroll_images(update: IndexUpdate, items: Sequence[EnrollmentItem], select_landmark: SelectLandmark) -> Taught:
    encoded_items, skipped = encode_items(update, items)
    result = Taught(skipped=skipped)
    with update.open_writer() as writer:
        landmark_id = select_landmark(writer, result)
        insert_photos(writer, update.spool, encoded_items, lambda item: landmark_id, result)
        if landmark_id and writer.list_landmark_photos(landmark_id):
            result.id = landmark_id
    return result


def iterate_images(images: ImageInput | Iterable[ImageInput]) -> Iterable[ImageInput]:
    """Wrap a single image in a list. Iterating over it would yield its rows, bytes or characters."""
    if is_single_image(images):
        return [cast(ImageInput, images)]
    if not isinstance(images, Iterable):
        raise PictureError(f"A value of type {type(images).__name__} is not an image. Pass one, or a list of them.")
    return cast(Iterable[ImageInput], images)


def create_enrollment_items(images: ImageInput | Iterable[ImageInput]) -> list[EnrollmentItem]:
    items = []
    for number, image in enumerate(iterate_images(images), 1):
        path = os.fspath(image) if isinstance(image, str | os.PathLike) else ""
        items.append(EnrollmentItem(image, Provenance(Path(path).name), path or f"image {number}"))
    return items


def encode_items(update: IndexUpdate, items: Sequence[EnrollmentItem]) -> tuple[list[EncodedItem], list[Skipped]]:
    """Encode, in parallel, the `items` that are not in the index."""
    photos_by_hash = update.map_stored_photos_by_hash()

    def encode_item(item: EnrollmentItem) -> tuple[str, EncodedPhoto | None]:
        content = load_content(item.image)
        content_hash = compute_content_hash(content if isinstance(content, bytes) else content.tobytes())
        if content_hash in photos_by_hash:
            return content_hash, None
        reference_jpeg = encode_reference_jpeg(content)
        if duplicate := photos_by_hash.get(compute_content_hash(reference_jpeg)):  # Only the file's metadata changed.
            return duplicate.original_hash, None
        return content_hash, EncodedPhoto(update.profile.encode_photo(reference_jpeg), reference_jpeg)

    encoded_items, skipped = [], []
    for item, result in update.progress(map_images(encode_item, items), len(items), "Teaching"):
        if isinstance(result, PictureError):
            skipped.append(Skipped(item.source, str(result)))
        else:
            content_hash, photo = result
            encoded_items.append(EncodedItem(item, content_hash, update.spool.put(photo) if photo else None))
    if skipped and not encoded_items:
        raise PictureError(f"Nothing was taught. {skipped[0].source}: {skipped[0].reason}")
    return encoded_items, skipped


def encode_reference_jpeg(image: ImageInput) -> bytes:
    """Encode the JPEG that the index stores, at the highest quality that fits in `_MAX_REFERENCE_BYTES`."""
    pixels = read_image(image, REFERENCE_LONG_SIDE)
    if is_blank(read_frame(pixels)):
        raise PictureError("It shows nothing to recognise. Uncover the lens, add light, or use another photo.")
    for quality in _JPEG_QUALITIES:
        if len(jpeg := encode_jpeg(pixels, quality)) <= _MAX_REFERENCE_BYTES:
            break
    return jpeg


def insert_photos(
    writer: IndexWriter,
    spool: Spool,
    encoded_items: Sequence[EncodedItem],
    resolve_landmark_id: Callable[[EnrollmentItem], str | None],
    result: Taught,
) -> None:
    """Insert the `encoded_items` whose content hash is not in the index, and add the counts to `result`."""
    photos_by_hash = map_photos_by_hash(writer.list_photos())
    updated_landmark_ids = set()
    for encoded in encoded_items:
        landmark_id = resolve_landmark_id(encoded.item)
        if (duplicate := photos_by_hash.get(encoded.content_hash)) is None:
            if encoded.spool_handle is None:
                raise IndexFileError(f"Another program changed {writer.path} meanwhile. Teach again.")
            photo = spool.get(encoded.spool_handle)
            # Files that differ only in their metadata have the same reference JPEG.
            duplicate = photos_by_hash.get(compute_content_hash(photo.reference_jpeg))
        if duplicate is None:
            record = writer.add_photo(
                landmark_id, encoded.content_hash, encoded.item.provenance, photo.reference_jpeg, photo.descriptors
            )
            photos_by_hash |= map_photos_by_hash([record])
            updated_landmark_ids.add(landmark_id)
            result.added += 1
        elif duplicate.landmark_id == landmark_id:
            result.known += 1
        else:
            result.skipped.append(Skipped(encoded.item.source, _format_conflict(writer, duplicate.landmark_id)))
    result.landmarks = [landmark.name for landmark in writer.list_landmarks() if landmark.id in updated_landmark_ids]


def _format_conflict(reader: IndexReader, landmark_id: str | None) -> str:
    label = "a negative example" if landmark_id is None else f"'{reader.get_landmark_record(landmark_id).name}'"
    return f"The same photo is taught as {label}. Keep one copy; `teach --sync` follows a move."
