"""What should the reader conclude? Findings, and what each part of a report has to say."""
