"""What is measured of each round."""
