"""A profile is a matcher and the decision that was fitted for it.

A built-in profile is a row of `BUILT_IN_PROFILES`, and its decision is in `parameters/`. A single feature or a custom
model is self-calibrated: its decision is fitted on the enrolled photos and stored in the index.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from landsight import parameters, paths
from landsight.errors import LandsightError, ModelError
from landsight.features import catalog
from landsight.features.networks import weights
from landsight.features.networks.precision import Precision
from landsight.features.networks.spec import NetworkSpec
from landsight.files import compute_content_hash, write_atomically
from landsight.frames.image import Image
from landsight.frames.pictures import read_image
from landsight.index.records import IndexMetadata, PhotoDescriptors
from landsight.matching.encoders import CustomModelEncoder
from landsight.matching.matchers.embedding import EmbeddingMatcher
from landsight.matching.matchers.knn import GlobalKnnMatcher, LocalKnnMatcher
from landsight.matching.protocol import Matcher
from landsight.matching.query import QueryFeatures
from landsight.matching.specs import EmbeddingMatcherConfig
from landsight.recognition.decision import Decision
from landsight.recognition.profile_specs import BUILT_IN_PROFILES, DEFAULT_PROFILE_NAME, ProfileSpec

_CUSTOM_MODELS_DIRECTORY_NAME = "own"
_MODEL_HASH_LENGTH = 16
_CUSTOM_MODEL_CONFIG = EmbeddingMatcherConfig(
    query_patch_count=0, shortlist_margin=0, compared_photo_count=4, verified_augmentation_count=3, keypoint_count=1000
)


@dataclass(frozen=True)
class Profile:
    name: str
    """The name of a built-in profile or a feature, or the file name of a custom model."""
    precision: Precision = "int8"
    model_hash: str | None = None
    """Set for a custom model only."""
    calibrated_decision: Decision | None = None
    """Set for a self-calibrated profile, once it has been calibrated."""

    @property
    def spec(self) -> ProfileSpec | None:
        return BUILT_IN_PROFILES.get(self.name)

    @property
    def is_self_calibrated(self) -> bool:
        return self.spec is None

    @property
    def decision(self) -> Decision:
        if not self.is_self_calibrated:
            return _load_built_in_decision(self.name)
        if self.calibrated_decision is None:
            raise LandsightError(
                f"The profile {self.name} is not calibrated yet. Teach a directory of landmarks with it."
            )
        return self.calibrated_decision

    @property
    def min_confidence(self) -> float:
        return self.decision.min_confidence

    def load_matcher(self) -> Matcher[Any]:
        return _load_matcher(self.name, self.precision, self._get_custom_model_path())

    def load_network_spec(self) -> NetworkSpec | None:
        """None unless the profile runs a built-in network."""
        return self.spec.load_network_spec() if self.spec else None

    def compute_fingerprint(self) -> str:
        return self.load_matcher().fingerprint

    def encode_photo(self, jpeg: bytes) -> PhotoDescriptors:
        return self.load_matcher().encode_photo(read_image(jpeg))

    def extract_global_descriptor(self, frame: Image) -> np.ndarray:
        """Return a unit vector. A single-feature profile has none, because it ranks by the feature's own measure."""
        query = self.load_matcher().extract_query_features(frame)
        if not isinstance(query, QueryFeatures):
            raise LandsightError(f"The profile {self.name} has no unit-length global descriptor. Use it as a feature.")
        return query.global_descriptor

    def is_model_available(self) -> bool:
        """Whether the profile can run without a download or a missing custom model."""
        if network_spec := self.load_network_spec():
            return weights.is_ready(network_spec)
        return (model_path := self._get_custom_model_path()) is None or model_path.is_file()

    def serialize(self) -> str:
        """The JSON that an index stores. It omits a built-in decision, so that each release applies its own."""
        decision = self.calibrated_decision and self.calibrated_decision.to_json()
        fields = {"name": self.name, "model": self.model_hash, "decision": decision}
        return json.dumps({key: value for key, value in fields.items() if value})

    def _get_custom_model_path(self) -> Path | None:
        return None if self.model_hash is None else _get_installed_model_path(self.model_hash, self.name)


def get_profile(name: str = DEFAULT_PROFILE_NAME, precision: Precision = "int8") -> Profile:
    """`name` is a built-in profile or a feature. For a model file, see `install_custom_model`."""
    valid_names = (*BUILT_IN_PROFILES, *catalog.NAMES)
    if name not in valid_names:
        raise LandsightError(
            f"There is no profile '{name}'. Choose from {', '.join(valid_names)}, or name a model file."
        )
    return Profile(name, precision)


def deserialize_profile(metadata: IndexMetadata | None, precision: Precision = "int8") -> Profile:
    """The profile stored in `metadata`, or the default profile for None."""
    if metadata is None:
        return Profile(DEFAULT_PROFILE_NAME, precision)
    fields = json.loads(metadata.profile_json)
    decision = Decision.from_json(fields["decision"]) if "decision" in fields else None
    return Profile(fields["name"], precision, fields.get("model"), decision)


def is_model_path(name: str) -> bool:
    """Whether `name`, as given to `--profile`, is a model file. The names of profiles and features have no suffix."""
    return bool(Path(name).suffix)


def install_custom_model(path: Path, precision: Precision = "int8") -> Profile:
    """Validate the model and copy it into the models directory, where the service can read it and it cannot change."""
    from landsight.features.networks.custom_model import load_custom_model

    path = path.expanduser()
    load_custom_model(path)
    content = path.read_bytes()
    model_hash = compute_content_hash(content)[:_MODEL_HASH_LENGTH]
    if not (installed_path := _get_installed_model_path(model_hash, path.name)).exists():
        with write_atomically(installed_path) as file:
            file.write(content)
    return Profile(path.name, precision, model_hash)


def _get_installed_model_path(model_hash: str, file_name: str) -> Path:
    # Both values may come from an imported index, so only their last path components are used.
    return paths.get_models_directory() / _CUSTOM_MODELS_DIRECTORY_NAME / Path(model_hash).name / Path(file_name).name


@cache
def _load_built_in_decision(name: str) -> Decision:
    return Decision.from_json(json.loads(parameters.get_decision_path(name).read_text()))


@cache
def _load_matcher(name: str, precision: Precision, custom_model_path: Path | None) -> Matcher[Any]:
    """Cached, so that a change to the index does not reload the network."""
    if spec := BUILT_IN_PROFILES.get(name):
        return spec.matcher.create_matcher(name, precision)
    if custom_model_path is None:
        feature = catalog.feature(name)
        return GlobalKnnMatcher(feature) if isinstance(feature, catalog.GlobalFeature) else LocalKnnMatcher(feature)
    if not custom_model_path.is_file():
        raise ModelError(
            f"This index needs the model {name}. Copy the file here and run `landsight teach --profile {name}`."
        )
    from landsight.features.networks.custom_model import load_custom_model

    return EmbeddingMatcher(CustomModelEncoder(load_custom_model(custom_model_path)), _CUSTOM_MODEL_CONFIG)
