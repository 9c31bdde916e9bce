"""Tables of results, in memory or in files, in the shapes and dialects people bring."""
