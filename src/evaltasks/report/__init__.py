"""One model of a report, and its renderers. Nothing here decides anything.

A command builds a list of `model` blocks from its result, and gives it to `terminal.to_terminal`,
`markdown.to_markdown` or `html.page.to_html`. The gate's own report is in `gate`.
"""
