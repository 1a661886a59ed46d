# yaml-language-server: $schema=schema/config.schema.json
format: 1
title: <<title>>
# Keeps this base's feed entries apart from those of other bases. Never change it.
id: <<id>>
# url: https://example.org/findings/   # the site's public address

# The software that the findings are about. Each source looks like this:
#   widget:
#     label: Widget
#     repo: https://github.com/OWNER/widget
#     forge: gitlab                    # only if `repo` is on a host of its own
#     license: MIT                     # shown with every excerpt
#     package: pkg:pypi/widget         # read when the repository can't be reached
#     watch:                           # `kbgen changes` lists these first
#       paths: [src/auth/]
#       words: [sandbox]
#     questions:
#       1: Can a job run twice?
sources: {}
