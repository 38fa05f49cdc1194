"""The server and the `arena` command. Nothing in this package is a public Python interface."""
