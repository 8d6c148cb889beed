"""Text, tables, dates, amounts and names as people write them."""
