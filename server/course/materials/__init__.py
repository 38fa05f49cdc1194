"""What a competition gives its students, so that staff have nothing to hand out."""
