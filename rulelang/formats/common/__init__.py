"""Code that the formats share."""
