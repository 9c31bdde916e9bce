"""Outputs in words: tables and captions. None of them draws."""
