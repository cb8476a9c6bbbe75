"""One study as one file, for a co-author or a reviewer."""
