"""What the four kinds of part share: methods, recognisers, metrics and degradations."""
