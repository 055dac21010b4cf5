sources = files(
  'correct.c',
  'decide.c',
  'history.c',
  'rehearse.c',
  'reprice.c',
)
