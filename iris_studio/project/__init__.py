"""Projects: images, layers, edits, and the file that holds them."""
