"""An MDP's transition graph, as in Sutton and Barto's Example 3.3.

`outline` says what is in it, `placement` where each part goes, and `picture` how it looks.
"""
