"""Other processes that carry out the tasks of a run. They never see the database."""
