"""Times that people took elsewhere: a file for each format, and the rules that hold for all of them."""
