"""Networks that look where a tracked body says, such as for hands or a face."""
