"""Model fitting shared by the readers, which measure sizes, and the estimators."""
