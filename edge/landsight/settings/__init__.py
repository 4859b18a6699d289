"""The settings schema and its loader."""
