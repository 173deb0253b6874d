"""The protocol, templates, revisions, words and the one loop, with the plumbing that all layers share."""
