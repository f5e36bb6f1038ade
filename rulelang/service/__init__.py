"""The decision service: `Rules.apply` over HTTP, with rules that are reloaded when their files change."""
