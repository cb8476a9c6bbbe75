"""A comparison of methods under cameras, from its stored studies."""
