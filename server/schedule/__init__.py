"""When runs start, and which server plays them."""
