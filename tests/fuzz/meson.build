# What a target needs from outside lib/.
frame = files('../../api/frame/cluster_status.c', '../../api/frame/fields.c', '../../api/frame/list.c',
              '../../api/frame/request.c')
beyond = {
  'quote': frame + files('../../api/routes/quote_job.c'),
  'request': frame,
  'settings': files('../../api/auth/staff.c', '../../daemon/activity.c', '../../daemon/alerts/section.c',
                    '../../daemon/enforce/rules.c', '../../daemon/settings.c'),
  'slurm_commands': files('../../daemon/provision/slurm_tree.c', '../../daemon/source/adapter_commands.c',
                          '../../daemon/source/sacctmgr.c', '../../daemon/tasks/reservation_facts.c'),
}
uses = [lib['script'], lib['sheet'], lib['pricing'], lib['policy'], lib['ledger']]
targets = [
  'charge_sheet.c',
  'helper_rows.c',
  'job_script.c',
  'member_sheet.c',
  'pbs.c',
  'quote.c',
  'request.c',
  'sacct.c',
  'settings.c',
  'sheet.c',
  'slurm_commands.c',
  'slurm_json.c',
  'tariff.c',
  'values.c',
]

if get_option('fuzz')
  foreach source : targets
    name = source.split('.')[0]
    executable(name, source, beyond.get(name, []), dependencies: uses,
               link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=g_intern_string'])
  endforeach
else
  # So that they keep compiling.
  static_library('fuzz-targets', targets, dependencies: uses)
endif
