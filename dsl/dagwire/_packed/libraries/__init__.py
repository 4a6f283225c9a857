"""Libraries kept apart from their bundle. Only the standard library is there to fetch them with."""
