"""The classification and retrieval experiments of `landsight evaluate`. Only the CLI imports this package."""
