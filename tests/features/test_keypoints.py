import io

import numpy as np
import pytest

from landsight.features.keypoints import Keypoints


@pytest.mark.parametrize("keypoint_count", [0, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_keypoints_round_trip_as_two_concatenated_npy_files(keypoint_count, dtype):
    xy = np.arange(2 * keypoint_count, dtype=np.float32).reshape(keypoint_count, 2)
    descriptors = np.arange(32 * keypoint_count, dtype=dtype).reshape(keypoint_count, 32)
    expected_stream = io.BytesIO()
    np.save(expected_stream, xy)
    np.save(expected_stream, descriptors)
    assert Keypoints(xy, descriptors).to_bytes() == expected_stream.getvalue()

    restored = Keypoints.from_bytes(expected_stream.getvalue())
    np.testing.assert_array_equal(restored.xy, xy, strict=True)
    np.testing.assert_array_equal(restored.descriptors, descriptors, strict=True)
