"""Outputs in words: tables, captions and the saved record. None of them draws."""
