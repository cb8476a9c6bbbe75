"""The functions that workers run. Each is given only what it may read."""
