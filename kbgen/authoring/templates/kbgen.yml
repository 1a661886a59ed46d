# yaml-language-server: $schema=schema/config.schema.json
format: 1
title: <<title>>
# url: https://example.org/findings/   # the site's public address

# The software that the findings are about. Each source looks like this:
#   widget:
#     label: Widget
#     repo: https://github.com/OWNER/widget
#     license: MIT                     # shown with every excerpt
#     package: pkg:pypi/widget         # read when the repository can't be reached
#     questions:
#       1: Can a job run twice?
sources: {}
