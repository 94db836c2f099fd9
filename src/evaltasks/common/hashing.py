"""Content hashes that ignore key order."""

import hashlib
import json

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def digest(value: object, length: int = 16) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()[:length]
