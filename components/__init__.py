"""Plain data, a file per subject. The fields of these classes are also the scene format."""
