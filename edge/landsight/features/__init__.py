"""Feature extraction: one module per image descriptor."""
