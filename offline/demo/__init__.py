"""`misheard demo`: a synthetic train-timetable task, from its sentences to the live display."""
