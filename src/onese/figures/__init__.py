"""Outputs in ink. A figure knows a Selection, never where it came from."""
