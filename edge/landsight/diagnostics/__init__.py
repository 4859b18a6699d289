"""The checks and measurements behind `doctor` and `bench`."""
