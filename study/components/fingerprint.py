"""A key for any value, from all of its contents."""

import hashlib
import pickle
from types import SimpleNamespace
from typing import Any


def fingerprint(value: Any) -> str:
    """Unlike `repr`, a pickle abbreviates no array and rounds no number."""
    digest = hashlib.sha1()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # equal values give equal bytes, whether or not they are one object
    pickler.dump(value)
    return digest.hexdigest()
