"""Readers: each turns one family of sources into Results, and ``build`` makes those a Curve."""
