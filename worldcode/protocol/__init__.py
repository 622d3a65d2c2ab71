"""What the host and the worker say to each other, and the errors that users see."""
