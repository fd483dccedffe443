"""Pictures as text: `cells` makes them, `display` plays them, `keys` and `holding` read the keyboard."""
