"""The web application that participants work in."""
