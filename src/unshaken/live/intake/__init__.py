"""From messages as they arrive to samples in order of time."""
