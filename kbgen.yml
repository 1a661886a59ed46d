format: 1
title: Harness findings
sources:
  temporal-agent-harness:
    label: Temporal Agent Harness
    repo: https://github.com/temporal-community/temporal-agent-harness
    license: MIT
    package: pkg:pypi/temporal-agent-harness
    tags:
      "*": preview  # upstream flags every release as a prerelease
    pins:
      # Upstream moved the tags 0.3.0 and 0.4.0 once each after publishing them.
      "0.4.0":
        commit: e4bde4beb078d7ec3432c84b71e64e1efd554752
        sha256: c8d41806a6b2f753fe387db4fbeacc1791d5a1035c32f41ea1da13eb6ad6ecbe
    # The numbers are Bitter Frontier's. The wording is ours, drawn from the findings that answer them.
    questions:
      4: Can a tool call run twice?
      5: What does workflow history hold?
    rejected_evidence:
      - temporal_platform_guarantee_assumed_to_cover_tool_side_effects
