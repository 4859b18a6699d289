"""One graph definition per built-in network."""
