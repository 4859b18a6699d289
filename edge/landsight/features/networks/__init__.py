"""Embedding networks: the built-in ones with their weights and graphs, and custom models."""
