"""What comes out of a study: its report and its exports."""
