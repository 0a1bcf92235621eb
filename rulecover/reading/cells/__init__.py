"""A column of a chunk, before anyone has decided what its cells mean."""
