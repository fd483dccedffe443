"""One file per system. Each has an `install(world, schedule)` that puts it in its phase."""
