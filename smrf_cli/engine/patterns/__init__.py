"""Graphs as a table: how many objects fit each of many patterns. Nothing here sees a target.

A pattern names the kind of an object, a relation, and the kinds of the objects that it is so related to.
"""
