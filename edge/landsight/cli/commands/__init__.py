"""One module per subcommand. Each defines `command`, and defers heavy imports so that `--help` is fast."""
