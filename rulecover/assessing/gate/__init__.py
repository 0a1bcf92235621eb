"""The CI gate: does the data still fit the rules?"""
