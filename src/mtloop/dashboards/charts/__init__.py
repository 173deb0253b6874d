"""Charts as Vega-Lite specifications, the same for the pages and for files."""
