"""`serve --improve`: train challengers, try them on live traffic, and keep those that win."""
