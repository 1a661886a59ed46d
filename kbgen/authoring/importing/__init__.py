"""`kbgen import`: other people's formats into records, with nothing guessed or dropped."""
