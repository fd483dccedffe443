"""Arrays in, arrays out: geometry, assets, rasterizer, physics and displays. Knows no entity."""
