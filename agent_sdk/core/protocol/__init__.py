"""The three parts of a `Game`, and how an action and a transcript pass through them."""
