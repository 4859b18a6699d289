"""Similarity search in a codes-only index of up to millions of images."""
