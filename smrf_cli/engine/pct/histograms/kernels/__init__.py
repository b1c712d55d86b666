"""The compiled loops of that grower. Each width of a record is compiled when it is first needed."""
