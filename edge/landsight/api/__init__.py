"""The public `Index` class."""
