"""A loopback server between a system and its model, which replays, records and meters calls."""
