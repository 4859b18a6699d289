"""Adapters that publish the device's state: terminal, screen, MQTT and web."""
