"""What people read and bring: stories, charts, sheets and text files."""
