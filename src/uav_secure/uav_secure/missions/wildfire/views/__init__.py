"""What people see of the mission: the report's charts and the console."""
