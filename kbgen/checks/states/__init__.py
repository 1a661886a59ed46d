"""Where a finding applies: its state in each release of its source."""
