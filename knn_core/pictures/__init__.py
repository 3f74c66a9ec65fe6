"""What a model says over a whole plane or line, and where to look."""
