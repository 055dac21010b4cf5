# What a target needs from outside lib/.
beyond = {
  'request': files('../../api/frame/fields.c', '../../api/frame/list.c', '../../api/frame/request.c'),
  'settings': files('../../daemon/alerts/section.c', '../../daemon/enforce/rules.c', '../../daemon/settings.c'),
}
uses = [lib['script'], lib['sheet'], lib['pricing'], lib['policy'], lib['ledger']]
targets = [
  'charge_sheet.c',
  'helper_rows.c',
  'job_script.c',
  'pbs.c',
  'request.c',
  'sacct.c',
  'settings.c',
  'sheet.c',
  'slurm_json.c',
  'tariff.c',
  'values.c',
]

if get_option('fuzz')
  foreach source : targets
    name = source.split('.')[0]
    executable(name, source, beyond.get(name, []), dependencies: uses, link_args: '-fsanitize=fuzzer')
  endforeach
else
  # So that they keep compiling.
  static_library('fuzz-targets', targets, dependencies: uses)
endif
