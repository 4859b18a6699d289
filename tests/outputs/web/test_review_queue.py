from landsight.device.protocols import FrameSnapshot
from landsight.frames.pictures import read_frame
from landsight.outputs.web.review_queue import MAX_ITEM_COUNT, ReviewQueue
from landsight.recognition.results import EMPTY_ANSWER
from landsight.sources.scenes.rendering import render_image
from support.indexes import CASTLE, MILL, SCENE_NAMES


def test_review_queue_holds_a_bounded_number_of_stationary_and_distinct_scenes():
    review_queue = ReviewQueue(lambda frame: EMPTY_ANSWER)

    def observe_and_count_items(*images):
        for image in images:
            review_queue.observe_frame(FrameSnapshot(0, read_frame(image), EMPTY_ANSWER, image))
        return len(review_queue.list_items())

    mill, castle = render_image(MILL), render_image(CASTLE)
    blank = mill * 0
    assert observe_and_count_items(mill, castle, mill, castle, blank, blank) == 0
    assert observe_and_count_items(mill, mill, mill, castle, castle, mill, mill) == 2
    crops = [render_image(name)[top:, left:] for name in SCENE_NAMES for top in (0, 99) for left in (0, 99, 199)]
    assert observe_and_count_items(*(crop for crop in crops for _ in range(2))) == MAX_ITEM_COUNT
