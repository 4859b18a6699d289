"""Adding images, directories and other indexes to an index."""
