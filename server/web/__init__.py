"""The HTML pages: thin, over the same functions as the JSON routes."""
