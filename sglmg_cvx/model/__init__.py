"""What is solved: groups, families and the checked data record."""
