"""Reading recordings, and reading and writing tracks."""
