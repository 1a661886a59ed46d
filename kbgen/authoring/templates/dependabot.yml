# The workflows name their actions by commit, since a tag can be moved to other code. Once a month,
# Dependabot opens one pull request that brings those commits up to date.
version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
    groups:
      actions:
        patterns: ["*"]
