"""A course as a folder: `course.toml`, and the files that it names."""
