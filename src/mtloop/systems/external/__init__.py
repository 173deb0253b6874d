"""Systems outside our process, which speak the wire form."""
