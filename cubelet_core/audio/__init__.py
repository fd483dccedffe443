"""Sound files, how a source is heard from a place, and the mixers that play them."""
