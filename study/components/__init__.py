"""Finding and building the methods and recognisers that a config names."""
