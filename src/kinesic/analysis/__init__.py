"""From tracks to measures and events."""
