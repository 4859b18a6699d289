"""The Prometheus metrics. Landmark names are not used as labels, since their cardinality is unbounded."""

from __future__ import annotations

from collections.abc import Iterator
from math import nan

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric

from landsight.device.protocols import Device
from landsight.outputs.messages import HealthMessage


class DeviceCollector:
    def __init__(self, device: Device, health_message: HealthMessage, subscriber_count: int) -> None:
        self._device, self._health_message, self._subscriber_count = device, health_message, subscriber_count

    def collect(self) -> Iterator[Metric]:
        health, state, index = self._device.get_health(), self._device.get_state(), self._health_message.index
        yield InfoMetricFamily("landsight", "The running version.", {"version": self._health_message.version})
        component_gauge = GaugeMetricFamily("landsight_part_ok", "1 if the component has no error.", labels=["part"])
        for name, component in self._health_message.parts.items():
            component_gauge.add_metric([name], component.ok)
        yield component_gauge
        yield GaugeMetricFamily("landsight_uptime_seconds", "Time since startup.", health.uptime_seconds)
        yield CounterMetricFamily("landsight_frames_total", "Frames captured.", health.frame_count)
        yield CounterMetricFamily("landsight_frames_described_total", "Frames analysed.", health.recognized_frame_count)
        yield CounterMetricFamily("landsight_describing_seconds_total", "Recognition time.", health.recognition_seconds)
        yield CounterMetricFamily("landsight_label_changes_total", "Changes of the label.", health.label_change_count)
        yield GaugeMetricFamily("landsight_named", "1 unless the label is unknown.", state.label is not None)
        yield GaugeMetricFamily("landsight_confidence", "Confidence of the debounced answer.", state.confidence)
        yield GaugeMetricFamily("landsight_landmarks", "Landmarks in the index.", index.landmarks if index else nan)
        yield GaugeMetricFamily("landsight_photos", "Photos in the index.", index.photos if index else nan)
        yield GaugeMetricFamily("landsight_index_revision", "Revision of the index.", index.revision if index else nan)
        yield GaugeMetricFamily("landsight_event_listeners", "Open event streams.", self._subscriber_count)
