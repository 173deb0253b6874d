"""Test sets whose texts stand in named columns: CSV, TSV, xlsx and JSON Lines."""
