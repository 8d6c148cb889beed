# What the model is told about each tool. Every character is paid for in every turn.
# Arguments are required unless they end in "?".
grep:
  description: Find literal text.
  arguments: {pattern: string, "path?": string}
glob:
  description: List files.
  arguments: {pattern: string}
read_file:
  description: Read a note or skill.
  arguments: {file_path: string, "offset?": integer}
search_news:
  description: Company and dates are pinned.
  arguments: {query: string}
market_rows:
  description: Its figures, paged.
  arguments: {"offset?": integer, "metric?": string}
market_sql:
  description: "One SELECT of columns and aggregates, shown in the brief. {schema}"
  arguments: {sql: string, "offset?": integer}
task:
  description: "description: one /retrieved path. subagent_type: {analysts}"
  arguments: {description: string, subagent_type: string}
