// Filters, sorts and searches the tables of trials and of findings.
