"""What the reports and the app show: sections, entries, dangers and masked diffs."""
