"""One folder for each kind of network: its examples, loss and figures."""
