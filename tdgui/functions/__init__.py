"""Users' plain functions: reading them, compiling them, and watching them run. Nothing here knows what they are for.

`code` holds their text. `linking` makes runnable copies, which `syntax` adapts and `recording` instruments.
"""
