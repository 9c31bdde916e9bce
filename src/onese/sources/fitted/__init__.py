"""Fitted objects. Each reader here knows one family; ``estimator`` has the steps around them."""
