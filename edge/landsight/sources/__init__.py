"""Frame sources: cameras, network streams, recordings and the simulated camera."""
