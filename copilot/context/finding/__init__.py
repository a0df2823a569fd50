"""Finding the code that a text is about: `query.parse_query`, `ranking.rank`, then `places` or `passages`."""
