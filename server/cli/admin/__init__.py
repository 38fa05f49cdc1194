"""Staff's commands, over HTTP."""
