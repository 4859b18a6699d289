"""The MQTT output, with Home Assistant discovery, and the subscriber that `landsight watch` uses."""
