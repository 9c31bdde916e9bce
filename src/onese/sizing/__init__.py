"""The size and coefficients of a user's model, fitted on all rows."""
