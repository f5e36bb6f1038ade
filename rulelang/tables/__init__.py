"""Reads rule tables from files into rows of cells, and parses the cells that hold code."""
