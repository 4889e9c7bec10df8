"""The reasons for which an image goes up the queue."""
