"""SMRF trees (Bodenhamer et al., "Spatio-Temporal Multi-Dimensional Relational Framework Trees").

A *binding* (the paper's instantiation sequence) assigns distinct objects of one graph to the variables
A, B, C... A *path* is the list of questions and answers that leads to a leaf. Sections and equations
cited in this package are the paper's.
"""
