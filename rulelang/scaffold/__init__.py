"""`rulelang init`: a starter rules file that fits the data."""
