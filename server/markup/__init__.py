"""Markdown as pages show it, and handouts with their files. The server and the commands read them alike."""
