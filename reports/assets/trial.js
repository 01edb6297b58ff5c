// Keys for a trial's page.
