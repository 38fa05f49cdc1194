"""From a file to a playing agent."""
