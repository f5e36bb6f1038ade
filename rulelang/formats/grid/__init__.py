"""Rows and cells under a header, as delimited text and workbooks both have."""
