"""What a user has corrected by hand, kept in files of its own."""
