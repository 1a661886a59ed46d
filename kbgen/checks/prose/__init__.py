"""What a record's prose says of names, code and versions, held against what it cites."""
