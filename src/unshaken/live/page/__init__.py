"""The page that shows a watch as it runs."""
