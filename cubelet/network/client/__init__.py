"""Shows a server's world. Nothing that a server sends is trusted. It also runs in a page."""
