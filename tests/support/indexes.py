"""Indexes of drawn scenes, and their contents in a form that is easy to compare."""

from functools import cache

from landsight import Index
from landsight.files import compute_content_hash
from landsight.frames.image import FRAME_LONG_SIDE, scale_to_long_side
from landsight.frames.pictures import encode_jpeg
from landsight.index.reader import open_reader
from landsight.index.records import PhotoDescriptors
from landsight.index.writer import open_writer
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image

SCENE_NAMES = LIGHTHOUSE, CASTLE, MILL, BRIDGE, CLOCK, TEMPLE = list(LANDMARK_TEXTS)
_JPEG_COUNT = 40


@cache
def draw_jpeg(number):
    """A small JPEG that is different for each `number`. The scene repeats every `len(SCENE_NAMES)` numbers."""
    image = render_image(SCENE_NAMES[number % len(SCENE_NAMES)], number)
    return encode_jpeg(scale_to_long_side(image, FRAME_LONG_SIDE))


def build_index(path, images_by_name, profile="classic"):
    """The returned index follows the file's profile. Without `images_by_name`, the file is not created."""
    index = Index(path, create=True, profile=profile)
    for name, images in images_by_name.items():
        index.teach(name, images)
    return Index(path, create=True)


def build_scene_index(path, names=(LIGHTHOUSE, CASTLE, MILL), profile="classic"):
    index = build_index(path, {name: [render_image(name, seed) for seed in range(3)] for name in names}, profile)
    for name in names:
        index.set_text(name, LANDMARK_TEXTS[name])
    return index


def build_numbered_index(path, profile="classic", **numbers_by_name):
    return build_index(path, {name: map(draw_jpeg, numbers) for name, numbers in numbers_by_name.items()}, profile)


def write_files(directory, contents_by_path):
    """Each content is a string, bytes, or a number for `draw_jpeg`."""
    for relative_path, content in contents_by_path.items():
        (path := directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        content = draw_jpeg(content) if isinstance(content, int) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def read_photo_numbers(index):
    """Verify the entire file, and return the `draw_jpeg` numbers by landmark name."""
    with open_reader(index.path) as reader:
        reader.verify_all()
    names_by_id = {landmark.id: landmark.name for landmark in index.landmarks()}
    numbers_by_name = {name: set() for name in names_by_id.values()}
    for photo, number in zip(index.photos(), list_photo_order(index), strict=True):
        name = "_unknown" if photo.landmark_id is None else names_by_id[photo.landmark_id]
        numbers_by_name.setdefault(name, set()).add(number)
    return numbers_by_name


def list_photo_order(index):
    numbers_by_hash = {compute_content_hash(draw_jpeg(number)): number for number in range(_JPEG_COUNT)}
    return [numbers_by_hash[photo.original_hash] for photo in index.photos()]


def read_texts(index):
    return {landmark.name: landmark.text for landmark in index.landmarks() if landmark.text}


def invalidate_descriptors(path):
    """Replace the descriptors and the fingerprint, as if another release had written them."""
    with open_writer(path) as writer:
        for photo in writer.list_photos():
            writer.set_descriptors(photo, PhotoDescriptors(b"stale", b"stale"))
        writer.set_profile(writer.get_metadata().profile_json, "another fingerprint")
