import asyncio
import re

import pytest

from landsight.outputs.web.event_stream import EventBroadcaster


@pytest.mark.parametrize(("event_count", "expected_data"), [(3, ["0", "1", "2"]), (10_000, ["9999"])])
def test_subscriber_receives_every_event_unless_its_lag_exceeds_the_backlog(event_count, expected_data):
    async def publish_and_receive():
        broadcaster = EventBroadcaster()
        broadcaster.publish_event("state", "initial")
        subscription = broadcaster.subscribe()
        await anext(subscription)
        for event_number in range(event_count):
            broadcaster.publish_event("state", event_number)
        broadcaster.close()
        return b"".join([message async for message in subscription]).decode()

    assert re.findall(r"data: (.*)", asyncio.run(publish_and_receive())) == expected_data
