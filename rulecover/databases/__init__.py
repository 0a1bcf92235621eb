"""Tables in DuckDB, SQLite, PostgreSQL and Spark. Only samples and counts leave the engine."""
