"""Fakes, builders and process runners that test modules share."""
