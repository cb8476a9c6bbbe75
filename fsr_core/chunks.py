"""Work on a batch in pieces that stay in the processor's cache."""

_ELEMENTS = 1 << 16


def chunks(count: int, size: int) -> list[slice]:
    """Slices that cover `count` items, each of which takes `size` array elements to work on."""
    step = max(_ELEMENTS // size, 1)
    return [slice(start, start + step) for start in range(0, count, step)]
