"""Numbers to draws. The engine knows no prior by name, no column name and no file; docs/method.md derives it."""
