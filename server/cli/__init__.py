"""The `arena` command. Commands import what is heavy only when they run, so that `--help` is quick."""
