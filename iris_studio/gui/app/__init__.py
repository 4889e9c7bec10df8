"""The program around the pages: its start, the main window and what the menus do."""
