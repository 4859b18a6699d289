"""Procedurally drawn landmarks for the demo and for tests, which need no files and no downloads."""
