"""From trace files to pieces of traces."""
