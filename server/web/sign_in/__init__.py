"""The pages by which people and their computers get in."""
