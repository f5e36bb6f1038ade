"""Reads rule tables from files into columns of cells, and parses the cells that hold code."""
