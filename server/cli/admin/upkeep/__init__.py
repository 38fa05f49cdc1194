"""The commands whose work the server does as a job, and restoring a backup."""
