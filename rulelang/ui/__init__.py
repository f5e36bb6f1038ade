"""The visual editor's server. The page is in editors/web, and is bundled into `static` by the build.

The page holds the text. Each request brings it along, so the server keeps only caches.
"""
