"""Numbers only: how firm a choice is, what it keeps, and how well the procedure predicts."""
