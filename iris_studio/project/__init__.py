"""What is stored: images, layers, changes and undo."""
