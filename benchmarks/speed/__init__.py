"""Every feature's speed, through Python and through the command, beside its peers."""
