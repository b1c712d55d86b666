"""ARFF, as Weka, Mulan, MEKA and Clus write it."""
