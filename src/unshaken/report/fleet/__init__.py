"""The pages and the table of many logs."""
