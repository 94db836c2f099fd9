"""Where the gate runs: how an override is asked for there, and where the report goes."""
