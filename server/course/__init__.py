"""People, teams, competitions, and the staff's steps."""
