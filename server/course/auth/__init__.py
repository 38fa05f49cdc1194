"""Who may get in, and how: tokens, and mailed links that give them."""
