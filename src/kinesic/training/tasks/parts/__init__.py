"""What the networks of hands and faces share."""
