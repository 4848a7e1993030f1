"""Plain data types, geometry and errors."""
