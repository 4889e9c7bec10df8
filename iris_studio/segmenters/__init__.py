"""Methods that find the iris in an image."""
