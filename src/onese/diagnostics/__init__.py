"""How firm a choice is, and how well the whole procedure predicts."""
