"""What the visual editor's server and the decision service share: the socket, and who is let in."""
