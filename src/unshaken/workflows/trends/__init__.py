"""Following each sensor across the drives of one vehicle."""
