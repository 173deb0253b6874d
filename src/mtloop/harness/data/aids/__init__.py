"""The aids of a job: its glossary and its translation memory, their files, and what they offer for a segment."""
