"""Fixtures that provide indexes."""

import shutil
from functools import cache

import pytest

from landsight import Index
from landsight.enrollment import images
from landsight.recognition.profile_specs import BUILT_IN_PROFILES
from landsight.recognition.profiles import Profile
from support.indexes import SCENE_NAMES, build_scene_index

_encode_photo = cache(Profile.encode_photo)
_encode_reference_jpeg = cache(images.encode_reference_jpeg)


@pytest.fixture(params=BUILT_IN_PROFILES)
def profile(request):
    return request.param


@pytest.fixture(scope="session")
def scene_index_path(tmp_path_factory):
    return build_scene_index(tmp_path_factory.mktemp("scenes") / "index.landsight").path


@pytest.fixture
def index(scene_index_path, tmp_path):
    """The lighthouse, the castle and the mill, in a file that the test may modify."""
    return Index(shutil.copy(scene_index_path, tmp_path))


@pytest.fixture(scope="session")
def get_shared_index(tmp_path_factory):
    """Returns the index of the first four scenes for a profile. Tests must not modify it."""
    return cache(
        lambda profile: build_scene_index(
            tmp_path_factory.mktemp(profile) / "scenes.landsight", SCENE_NAMES[:4], profile
        )
    )


@pytest.fixture(scope="module")
def cached_encoding():
    """Encode each image once, for modules that enroll the same few images many times."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Profile, "encode_photo", _encode_photo)
        monkeypatch.setattr(images, "encode_reference_jpeg", _encode_reference_jpeg)
        yield
