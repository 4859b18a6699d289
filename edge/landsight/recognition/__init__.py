"""Turns a matcher's evidence about a frame into an answer."""
