"""The server: a JSON API and pages that answer questions, log feedback and, with `--improve`, learn from it."""
