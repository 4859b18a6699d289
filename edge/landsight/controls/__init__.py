"""Adapters that operate a running device: the GPIO button, the keyboard and the control socket."""
