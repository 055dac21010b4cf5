sources = files(
  'correct.c',
  'cut_overs.c',
  'decide.c',
  'history.c',
  'rehearse.c',
  'reprice.c',
)
