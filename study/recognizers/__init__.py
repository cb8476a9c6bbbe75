"""The built-in recognisers. A config names each by its class, in lower case."""
