"""Finding and decoding image files, and the frame format that the rest of the package works on."""
