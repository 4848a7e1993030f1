"""Training the face finder, as a person finder that marks faces."""
