"""What commands share: options, printing, and finding agents and the server."""
