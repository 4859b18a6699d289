"""The topic names and fixed payloads. A landmark name never appears in a topic."""

ONLINE = "online"
OFFLINE = "offline"
NO_MATCH = "no match"
SEEN_EVENT_TYPE = "landmark_seen"


class DeviceTopics:
    """The topics of one device. With the wildcard `+` as `device_name`, the topic filters for all devices."""

    def __init__(self, prefix: str, device_name: str) -> None:
        self._base = f"{prefix}/{device_name}"
        self.availability = f"{self._base}/availability"
        self.state = f"{self._base}/state"
        self.label = f"{self._base}/label"
        self.health = f"{self._base}/health"
        self.seen = f"{self._base}/seen"
        self.image = f"{self._base}/picture"
        self.result = f"{self._base}/result"
        self.ping = f"{self._base}/ping"
        self.pong = f"{self._base}/pong"

    def build_command_topic(self, command: str) -> str:
        return f"{self._base}/command/{command}"


def format_label_payload(label: str | None) -> str:
    """`NO_MATCH` stands for None, so a `label` that equals it is quoted."""
    if label is None:
        return NO_MATCH
    return f'"{label}"' if label == NO_MATCH else label
