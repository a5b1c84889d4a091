"""`pairrank app`: studies and reports in the browser, through the functions that the commands use."""
