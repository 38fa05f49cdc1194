"""What `arena new` writes."""
