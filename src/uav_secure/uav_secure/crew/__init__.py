"""What a crew takes into the field: maps, a plan for each flight, and a table of launches."""
