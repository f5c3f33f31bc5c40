"""The camera job's results in words, tables and pages."""
