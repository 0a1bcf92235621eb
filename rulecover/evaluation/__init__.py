"""Answer questions about a model or a table: how good is it, what changed, does it still fit?"""
