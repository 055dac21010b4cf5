sources = files(
  'describe.c',
  'evaluator.c',
  'lexer.c',
  'mentions.c',
  'nodes.c',
  'number.c',
  'parser.c',
  'reach.c',
  'tariff.c',
  'words.c',
  'words_quote.c',
  'words_run.c',
)
