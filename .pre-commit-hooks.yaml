- id: rulecover-check
  name: rulecover check
  description: Fail if a table no longer fits its rules. Give the model and the table as args.
  entry: rulecover check
  language: python
  pass_filenames: false
  files: (?i)\.(rules|jsonl?|ndjson|arff|[ct]sv|txt|parquet|arrow|feather|xls[xmb]?|ods|db|sqlite3?|duckdb|gz|bz2|xz|zst|zip)$
