"""A few rules and linear terms whose effects add up to all targets at once.

After RuleFit (Friedman and Popescu, 2008) and FIRE (Aho et al., 2012): shallow trees propose the rules. Terms are
picked forwards and then dropped backwards, as in MARS (Friedman, 1991), here under a ridge penalty.
"""
