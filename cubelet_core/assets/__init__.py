"""Models and images, and the files they come from."""
