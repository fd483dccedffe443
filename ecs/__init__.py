"""The entity-component-system machinery. Knows no particular component."""
