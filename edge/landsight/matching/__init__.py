"""Computes evidence about which enrolled landmark a frame shows. `recognition.decision` turns it into an answer."""
