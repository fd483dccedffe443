"""A guarded listener for WebSockets and a few pages. It knows nothing of what the messages mean."""
