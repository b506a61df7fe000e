"""A run folder as one web page, or as CSV and PDF files."""
