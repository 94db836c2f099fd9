"""Until `compare` reads `gate.use`."""

from evaltasks.gate.use import TOLERANCE

DEFAULT_TOLERANCE = TOLERANCE
