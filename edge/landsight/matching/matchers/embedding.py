"""Shortlists by a network's embedding, then verifies by patches, ORB and FCTH, and by a second run on an ROI."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from landsight.features.networks.spec import MAX_PATCH_COUNT
from landsight.frames.image import Image
from landsight.index.records import PhotoDescriptors
from landsight.matching.augmentation import AUGMENTATIONS, crop_window
from landsight.matching.color_similarity import COLOR_FIELD, compute_color_similarities, encode_colors
from landsight.matching.encoders import Encoder
from landsight.matching.gallery import Gallery
from landsight.matching.keypoint_verification import (
    GeometricMatch,
    compute_keypoint_signals,
    extract_reference_keypoints,
    unpack_reference_keypoints,
    verify_keypoints,
)
from landsight.matching.patch_verification import (
    PatchComparison,
    compare_patches,
    compute_foreground_map,
    get_patch_fields,
    pack_patches,
    select_roi,
)
from landsight.matching.protocol import Evidence, Signals
from landsight.matching.query import QueryFeatures
from landsight.matching.shortlist import Shortlist, build_shortlist
from landsight.matching.signals import FOREGROUND_SIGNALS, Signal, Stage
from landsight.matching.specs import EmbeddingMatcherConfig
from landsight.matching.vectors import (
    compute_cosine_similarities,
    find_top_indices,
    get_quantized_fields,
    l2_normalize,
    quantize_int8,
)

_FINGERPRINT_PREFIX = "embedding-2"
_MAX_CANDIDATE_COUNT = 6
_BACKGROUND_NEIGHBOR_COUNT = 10
_CENTROID_PHOTO_COUNT = 20
_KEYPOINT_CANDIDATE_COUNT = 2


class EmbeddingMatcher:
    """A photo's global descriptor is the mean embedding of its augmentations, followed by its FCTH descriptor.

    Its local descriptors are one record per augmentation (embedding and patches), followed by its ORB keypoints.
    """

    def __init__(self, encoder: Encoder, config: EmbeddingMatcherConfig) -> None:
        self._encoder = encoder
        self._config = config
        self.fingerprint = f"{_FINGERPRINT_PREFIX}/{encoder.fingerprint}/{config.keypoint_count}"
        vector_fields = get_quantized_fields(encoder.descriptor_length)
        patch_fields = get_patch_fields(encoder.patch_descriptor_length) if encoder.patch_descriptor_length else []
        self.global_descriptor_dtype = np.dtype([*vector_fields, COLOR_FIELD])
        self._augmentation_dtype = np.dtype([*vector_fields, *patch_fields])

    def encode_photo(self, image: Image) -> PhotoDescriptors:
        embeddings = [self._encoder.embed(augment(image), MAX_PATCH_COUNT) for augment in AUGMENTATIONS]
        vectors = np.array([embedding.vector for embedding in embeddings])
        records = np.zeros(len(AUGMENTATIONS), self._augmentation_dtype)
        records["vector"], records["scale"] = quantize_int8(vectors)
        for record, embedding in zip(records, embeddings, strict=True):
            if embedding.patches is not None:
                record["column_count"], record["patches"] = embedding.patches.shape[1], pack_patches(embedding.patches)
        global_descriptor = np.array(
            (*quantize_int8(l2_normalize(vectors.sum(0))), encode_colors(image)), self.global_descriptor_dtype
        )
        keypoints = extract_reference_keypoints(image, self._config.keypoint_count)
        return PhotoDescriptors(global_descriptor.tobytes(), records.tobytes() + keypoints.tobytes())

    def extract_query_features(self, frame: Image) -> QueryFeatures:
        embedding = self._encoder.embed(frame, self._config.query_patch_count)
        return QueryFeatures(frame, embedding.vector, embedding.patches)

    def compute_similarities(self, query: QueryFeatures, gallery: Gallery) -> np.ndarray:
        return compute_cosine_similarities(query.global_descriptor, gallery.columns["vector"], gallery.columns["scale"])

    def generate_evidence(
        self, query: QueryFeatures, gallery: Gallery, excluded_rows: np.ndarray
    ) -> Iterator[Evidence]:
        config = self._config
        similarities = self.compute_similarities(query, gallery)
        shortlist = build_shortlist(similarities, gallery, excluded_rows, _MAX_CANDIDATE_COUNT, config.shortlist_margin)
        if shortlist is None:
            return
        signals = self._compute_global_signals(query, shortlist, gallery) | shortlist.compute_size_signals()
        yield shortlist.create_evidence(Stage.SHORTLIST, shortlist.best_rows, signals)

        augmentation_signals, best_rows, comparison = self._compare_augmentations(query, shortlist, gallery)
        signals = signals | augmentation_signals
        if comparison and np.count_nonzero(comparison.best_layout_scores > config.shared_background_threshold) > 1:
            foreground_map = compute_foreground_map(comparison.coverage_maps)
            roi_signals = self._compute_roi_signals(query, foreground_map, shortlist, gallery)
            foreground_signals = {target: roi_signals[source] for source, target in FOREGROUND_SIGNALS.items()}
            yield shortlist.create_evidence(Stage.SHARED_BACKGROUND, best_rows, signals | foreground_signals)
            return
        yield shortlist.create_evidence(Stage.AUGMENTATIONS, best_rows, signals)

        verified_indices = find_top_indices(signals[Signal.MEAN_AUGMENTATION_SIMILARITY], _KEYPOINT_CANDIDATE_COUNT)
        signals = signals | self._verify_keypoints(query, gallery, best_rows, verified_indices)
        signals[Signal.COLOR_SIMILARITY] = compute_color_similarities(
            query.color_descriptor, gallery, shortlist.ranked_rows
        )
        yield shortlist.create_evidence(Stage.KEYPOINTS, best_rows, signals)

        if comparison and config.refine_roi:
            coverage_map = comparison.coverage_maps[signals[Signal.BEST_AUGMENTATION_SIMILARITY].argmax()]
            roi_signals = self._compute_roi_signals(query, coverage_map, shortlist, gallery)
            mean_signals = {signal: (signals[signal] + values) / 2 for signal, values in roi_signals.items()}
            yield shortlist.create_evidence(Stage.ROI_REFINEMENT, best_rows, signals | mean_signals)

    def _compute_global_signals(self, query: QueryFeatures, shortlist: Shortlist, gallery: Gallery) -> Signals:
        background_similarities = self._encoder.compute_background_similarities(query.global_descriptor)
        top_background = np.sort(background_similarities)[-_BACKGROUND_NEIGHBOR_COUNT:]
        return {
            Signal.CENTROID_SIMILARITY: _compute_centroid_similarities(query, shortlist, gallery),
            Signal.BEST_PHOTO_SIMILARITY: shortlist.best_similarities,
            Signal.RUNNER_UP_SIMILARITY: shortlist.compute_runner_up_means(top_background),
            Signal.BACKGROUND_SIMILARITY: np.full(len(shortlist.groups), top_background.mean()),
        }

    def _compare_augmentations(
        self, query: QueryFeatures, shortlist: Shortlist, gallery: Gallery
    ) -> tuple[Signals, np.ndarray, PatchComparison | None]:
        """Return the signals, each candidate's best row, and the patch comparison if the encoder produces patches."""
        augmentation_count = len(AUGMENTATIONS)
        selected_records, selected_rows, top_similarities, consistencies = [], [], [], []
        for rows in shortlist.ranked_rows:
            contents = map(gallery.get_local_descriptors, rows[: self._config.compared_photo_count].tolist())
            photos = [np.frombuffer(content, self._augmentation_dtype, augmentation_count) for content in contents]
            dequantized = [records["vector"] * records["scale"][:, None] for records in photos]
            vectors = np.concatenate(dequantized)
            similarities = vectors @ query.global_descriptor
            indices = find_top_indices(similarities, self._config.verified_augmentation_count)
            top_similarities.append(similarities[indices])
            # Index 0, the best photo without augmentation, is always verified: it shows a shared background best.
            if indices.all():
                indices[-1] = 0
            selected_records += [
                photos[index // augmentation_count][index % augmentation_count].tobytes() for index in indices.tolist()
            ]
            selected_rows.append(rows[indices // augmentation_count])
            consistencies.append(np.linalg.norm(vectors.mean(0)))
        signals = {
            Signal.BEST_AUGMENTATION_SIMILARITY: np.max(top_similarities, 1),
            Signal.MEAN_AUGMENTATION_SIMILARITY: np.mean(top_similarities, 1),
            Signal.AUGMENTATION_CONSISTENCY: np.array(consistencies),
        }
        if query.patch_descriptors is None:
            return signals, np.array(selected_rows)[:, 0], None
        candidate_count = len(shortlist.groups)
        references = np.frombuffer(b"".join(selected_records), self._augmentation_dtype).reshape(candidate_count, -1)
        comparison = compare_patches(query.patch_descriptors, references)
        best_rows = np.array(selected_rows)[np.arange(candidate_count), comparison.best_augmentation_indices]
        return signals | comparison.signals, best_rows, comparison

    def _verify_keypoints(
        self, query: QueryFeatures, gallery: Gallery, best_rows: np.ndarray, candidate_indices: np.ndarray
    ) -> Signals:
        """Verify the best row of each of `candidate_indices`. The other candidates count as unmatched."""
        keypoint_offset = len(AUGMENTATIONS) * self._augmentation_dtype.itemsize
        matches_by_candidate: list[list[GeometricMatch]] = [[] for _ in best_rows]
        for index in candidate_indices:
            content = gallery.get_local_descriptors(int(best_rows[index]))
            reference = unpack_reference_keypoints(content, keypoint_offset)
            matches_by_candidate[index].append(verify_keypoints(query.keypoints, reference))
        return compute_keypoint_signals(matches_by_candidate)

    def _compute_roi_signals(
        self, query: QueryFeatures, saliency_map: np.ndarray, shortlist: Shortlist, gallery: Gallery
    ) -> Signals:
        """The centroid, augmentation and patch signals for the most salient region of the frame."""
        roi_query = self.extract_query_features(crop_window(query.frame, *select_roi(saliency_map)))
        signals, _, _ = self._compare_augmentations(roi_query, shortlist, gallery)
        return signals | {Signal.CENTROID_SIMILARITY: _compute_centroid_similarities(roi_query, shortlist, gallery)}


def _compute_centroid_similarities(query: QueryFeatures, shortlist: Shortlist, gallery: Gallery) -> np.ndarray:
    vectors, scales = gallery.columns["vector"], gallery.columns["scale"]
    # A separate statement: nested in one expression, NumPy's overloads take mypy a minute to resolve.
    sums = [
        scales[rows[:_CENTROID_PHOTO_COUNT]] @ vectors[rows[:_CENTROID_PHOTO_COUNT]] for rows in shortlist.ranked_rows
    ]
    return l2_normalize(np.array(sums)) @ query.global_descriptor
