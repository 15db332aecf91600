"""One module for each section of a report: which results it shows, and what they amount to."""
