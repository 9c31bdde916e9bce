"""The largest inputs that are read. Below these limits, time and memory grow linearly."""

LIMITS = {
    "bytes": 250_000_000,  # of a file, or of a workbook once unpacked
    "candidates": 1_000_000,
    "rows": 5_000_000,
    "columns": 10_000,
    "cells": 50_000_000,
    "characters of console output": 10_000_000,
}


def check(count: int, unit: str) -> None:
    """Refuse a table that is beyond a limit."""
    if count > LIMITS[unit]:
        raise ValueError(
            f"The input has more than {LIMITS[unit]:,} {unit}, which is the limit. Check that it "
            "holds cross-validation results rather than the data, or keep only part of it."
        )
