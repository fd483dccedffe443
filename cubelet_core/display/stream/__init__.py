"""The web display: frames streamed to a plain page, whose input comes back. `page/` is its other half."""
