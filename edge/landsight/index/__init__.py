"""Storage of the landmark index in SQLite: reading, writing, merging, undo, backup and export."""
