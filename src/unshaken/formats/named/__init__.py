"""Files whose columns or keys the caller knows by name: labels, limits, settings, records."""
