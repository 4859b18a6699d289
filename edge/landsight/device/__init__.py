"""The camera loop, and the protocols through which outputs and controls use it."""
