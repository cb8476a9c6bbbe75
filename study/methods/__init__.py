"""The built-in super-resolution methods. A config names each by its class, in lower case."""
