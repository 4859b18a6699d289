"""The names of the cascade's stages and of the signals that the matchers compute. Imports no NumPy.

The values are the keys in `parameters/*.json`. Those marked "stored" are also in users' self-calibrated indexes, and
all stage values are keys of `bench --json`, so they must not change.
"""

from enum import StrEnum


class Stage(StrEnum):
    SHORTLIST = "shortlist"
    """Compares global descriptors only."""
    AUGMENTATIONS = "views"
    """Compares the query with each candidate's most similar augmentations, by global descriptor and by patches."""
    KEYPOINTS = "keypoints"
    """Verifies the two best photos by ORB keypoints, and compares FCTH descriptors. Stored."""
    EXTENDED_KEYPOINTS = "more keypoints"
    """Verifies the six best photos by ORB keypoints."""
    ROI_REFINEMENT = "closer look"
    """Runs the network again on a region of interest (ROI), and averages the signals of both runs."""
    SHARED_BACKGROUND = "shared background"
    """Replaces the later stages if several candidates match closely, as all do that share one background."""
    KNN_VOTE = "neighbours"
    """A similarity-weighted vote of the nearest photos. Stored."""


class Signal(StrEnum):
    """Each signal has one value per candidate. A competitor is any other candidate."""

    # Gallery size
    INVERSE_PHOTO_COUNT = "inverse_photo_count"
    """1 / the candidate's number of photos."""
    INVERSE_LANDMARK_COUNT = "inverse_landmark_count"
    """1 / the number of landmarks."""
    LOG_LANDMARK_COUNT = "log_landmark_count"
    """Logarithm of the number of landmarks, capped at 200."""

    # Global descriptors
    BEST_PHOTO_SIMILARITY = "nearest"
    """Similarity to the candidate's most similar photo. Stored."""
    CENTROID_SIMILARITY = "centre"
    """Cosine similarity to the mean embedding of the candidate's 20 most similar photos. Stored."""
    POOLED_SIMILARITY = "pooled_similarity"
    """Sum of the VLAD similarities to the candidate's n <= 5 most similar photos, divided by sqrt(n)."""
    COMPETITOR_SIMILARITY = "competitor_similarity"
    """The highest BEST_PHOTO_SIMILARITY of a competitor."""
    RUNNER_UP_SIMILARITY = "runner_up_similarity"
    """Mean of the 5 highest similarities among the other landmarks and the background set."""
    BACKGROUND_SIMILARITY = "background_similarity"
    """Mean of the 10 highest similarities to the background set, which holds embeddings of unrelated images."""
    VOTE_WEIGHT = "votes"
    """Sum of the similarities of the candidate's photos among the query's 5 nearest photos. Stored."""

    # Augmentations
    BEST_AUGMENTATION_SIMILARITY = "view"
    """Cosine similarity to the candidate's most similar augmentation. Stored."""
    MEAN_AUGMENTATION_SIMILARITY = "mean_augmentation_similarity"
    """Mean cosine similarity to the candidate's most similar augmentations."""
    AUGMENTATION_CONSISTENCY = "augmentation_consistency"
    """Norm of the mean embedding of the augmentations of the candidate's best photos; 1 if all are equal."""

    # Patches. A patch's anchor weight is 0 without a mutual match, else it is the patch's neighbor consistency.
    LAYOUT_SCORE = "layout_score"
    """Square root of the mean of anchor weight × patch similarity."""
    CENTRAL_LAYOUT_SCORE = "central_layout_score"
    """LAYOUT_SCORE with the patches weighted towards the center of the frame."""
    LAYOUT_MARGIN = "layout_margin"
    """LAYOUT_SCORE of the best augmentation, counting only the similarity in excess of the competitors'."""
    MUTUAL_MATCH_FRACTION = "mutual_match_fraction"
    """Fraction of the query's patches that have a mutual nearest neighbor."""
    NEIGHBOR_CONSISTENCY = "neighbor_consistency"
    """Mean anchor weight of the mutual matches: how far adjacent patches match adjacent patches."""
    COVERAGE = "coverage"
    """Mean, over the query's patches, of the highest similarity to a patch of the candidate."""
    WORST_COVERAGE = "worst_coverage"
    """COVERAGE of the 12 least similar patches."""
    EXCLUSIVE_COVERAGE = "exclusive_coverage"
    """Square root of the mean coverage that exceeds the competitors' by more than a margin."""

    # ORB keypoints
    INLIER_COUNT = "spots"
    """Logarithm of the number of RANSAC inliers at distinct locations, clipped to 4-16. Stored."""
    PAIRWISE_CONSISTENCY = "support"
    """Logarithm of the square root of the number of consistent match pairs, the root clipped to 4-50. Stored."""
    EXCLUSIVE_KEYPOINT_COUNT = "exclusive_keypoint_count"
    """log(1 + the number of query keypoints that match the candidate clearly better than any competitor)."""

    # FCTH
    COLOR_SIMILARITY = "colours"
    """Highest FCTH similarity among the candidate's 5 best photos, from 0 to 1. Stored."""
    COMPETITOR_COLOR_SIMILARITY = "competitor_color_similarity"
    """The highest COLOR_SIMILARITY of a competitor."""

    # The signals above, for the part of the frame that is not shared background
    FOREGROUND_CENTROID_SIMILARITY = "foreground_centroid_similarity"
    FOREGROUND_MEAN_AUGMENTATION_SIMILARITY = "foreground_mean_augmentation_similarity"
    FOREGROUND_AUGMENTATION_CONSISTENCY = "foreground_augmentation_consistency"
    FOREGROUND_MUTUAL_MATCH_FRACTION = "foreground_mutual_match_fraction"
    FOREGROUND_EXCLUSIVE_COVERAGE = "foreground_exclusive_coverage"


FOREGROUND_SIGNALS = {
    Signal.CENTROID_SIMILARITY: Signal.FOREGROUND_CENTROID_SIMILARITY,
    Signal.MEAN_AUGMENTATION_SIMILARITY: Signal.FOREGROUND_MEAN_AUGMENTATION_SIMILARITY,
    Signal.AUGMENTATION_CONSISTENCY: Signal.FOREGROUND_AUGMENTATION_CONSISTENCY,
    Signal.MUTUAL_MATCH_FRACTION: Signal.FOREGROUND_MUTUAL_MATCH_FRACTION,
    Signal.EXCLUSIVE_COVERAGE: Signal.FOREGROUND_EXCLUSIVE_COVERAGE,
}
"""The foreground counterpart of each signal that has one."""
