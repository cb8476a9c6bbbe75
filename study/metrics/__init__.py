"""The built-in metrics. Each is called by its class, in lower case with underscores."""
