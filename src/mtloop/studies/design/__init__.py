"""From a study file to a frozen design, with an itinerary and a link for each participant."""
