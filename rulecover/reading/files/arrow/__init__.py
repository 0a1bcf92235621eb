"""Parquet, Arrow and Feather files, and data frames. All arrive as Arrow batches."""
