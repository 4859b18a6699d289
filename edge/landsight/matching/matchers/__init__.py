"""The implementations of `Matcher`."""
