"""`kbgen cite`: receipts, searches, fixes and starts, without typing a commit id."""
