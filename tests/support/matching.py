"""In-memory galleries and evidence, for tests that need no index file."""

import numpy as np

from landsight.index.records import GlobalDescriptorRecord, PhotoDescriptors
from landsight.matching.gallery import Gallery
from landsight.matching.protocol import Evidence
from landsight.matching.signals import Signal

SIGNAL = Signal.BEST_PHOTO_SIMILARITY
"""The only signal of `create_evidence`."""


def build_gallery(landmark_ids, descriptors=None, dtype=None):
    """One photo per element of `landmark_ids`, with its index as its id. None or "-" is a negative example.

    A landmark's name is its id in upper case. The default descriptor has the field "value", which is the photo's id.
    """
    landmark_ids = [None if landmark_id == "-" else landmark_id for landmark_id in landmark_ids]
    descriptors = descriptors or [PhotoDescriptors(bytes([index]), b"") for index in range(len(landmark_ids))]
    return Gallery(
        [
            GlobalDescriptorRecord(photo_id, landmark_id, descriptors[photo_id].global_descriptor, 0)
            for photo_id, landmark_id in enumerate(landmark_ids)
        ],
        {landmark_id: landmark_id.upper() for landmark_id in landmark_ids if landmark_id},
        dtype or np.dtype([("value", np.uint8)]),
        lambda photo_id, _checksum: descriptors[photo_id].local_descriptors,
    )


def create_evidence(stage, values, negative_count=0):
    """Candidate `i` is group `i` and has `values[i]` as SIGNAL. The last `negative_count` are negative examples."""
    groups = np.arange(len(values))
    return Evidence(stage, groups, groups >= len(values) - negative_count, groups, {SIGNAL: np.array(values)})
