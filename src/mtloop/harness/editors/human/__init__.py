"""An editor whose habits are fitted to the logs of people, and the check of any editor against such logs."""
