"""Arrays in, arrays out: penalised paths and pruning."""
