// Correcting jobs, deciding on those that wait for an admin, and stops. parts/act.js says how an act is declared.
import {path} from '../lib/address.js';
import {get} from '../lib/api.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {changedTable} from '../parts/changed.js';
import {amountsText, listText} from '../parts/entry.js';
import {field, input, select} from '../parts/form.js';
import {accountField, required, shownField, withNames} from './fields.js';

async function withRun(query) {
  const [subject, run] = await Promise.all([withNames(query), query.run && get(path`/v1/runs/${query.run}`)]);
  return {...subject, run};
}

const shownRun = (run) => shownField(t('column.job'), run.job, run.cluster, run.account);
const clusterField = ({cluster, names}) => field(t('column.cluster'), select('cluster', cluster, names.clusters, required));
const percentField = () => field(t('act.percent'), input('percent', '100', {type: 'number', min: 1, max: 100, ...required}));
const shareOf = (percent) => (percent / 100).toFixed(2);

function jobFields(subject) {
  return subject.run ? shownRun(subject.run)
    : [clusterField(subject), field(t('runs.job'), input('job', subject.job, required), t('act.job_note'))];
}

function jobOf({cluster, job}, {run}) {
  return run ? {run: run.id} : {filter: {cluster, job}};
}

// Like jobs' times on every page, these are in the browser's time zone.
function timeField(name) {
  return field(t(`column.${name}`), input(name, '', {type: 'datetime-local', max: '2199-12-31T23:59', ...required}),
    Intl.DateTimeFormat().resolvedOptions().timeZone);
}

function instantOf(typed) {
  return new Date(typed).toISOString().replace('.000', '');
}

function refundSummary({runs, held, totals, share, still_running: running}) {
  return [runs > held && t('act.refund_summary', {count: runs - held, amounts: amountsText(totals)}),
    held && t('act.refund_held', {count: held, share: format.percent(share)}),
    running && t('act.still_running', {count: running})].filter(Boolean).join(' ');
}

function decision(action) {
  return {
    load: async (query) => ({...query, run: query.run && await get(path`/v1/runs/${query.run}`)}),
    fields: ({run, cluster, hold = ''}) => (run ? shownRun(run) : shownField(t('held.runs'), cluster, term('hold', hold))),
    request: ({reason}, {run, cluster, hold}) => ({route: '/v1/decisions', body: {action, reason, ...run ? {run: run.id} : {cluster, hold}}}),
    summary: ({runs}) => t(`act.${action}_summary`, {count: runs}),
    details: (reply, {cluster, hold}) => reply.dry_run && hold === 'changed' && !reply.jobs.length && changedTable({cluster}),
  };
}

function enforcement(action, summary) {
  return {
    isRoutine: true,
    fields: ({cluster}) => shownField(t('column.cluster'), cluster),
    request: (body, {cluster}) => ({route: path`/v1/clusters/${cluster}/enforcement/${action}`, body}),
    summary,
  };
}

export const RUN_ACTS = {
  refund: {
    load: withRun,
    fields: (subject) => [jobFields(subject), percentField()],
    request: (values, subject) => ({route: '/v1/refunds', body: {...jobOf(values, subject), share: shareOf(values.percent), reason: values.reason}}),
    summary: refundSummary,
  },
  outage: {
    load: withNames,
    fields: (subject) => [clusterField(subject), field(t('column.partition'), input('partition', ''), t('act.partition_note')),
      timeField('running_from'), timeField('running_to'),
      field(t('column.state'), select('state', '', [['', t('any')],
        ...['NODE_FAIL', 'FAILED', 'CANCELLED', 'TIMEOUT'].map((state) => [state, term('run_state', state)])])),
      percentField()],
    request: ({percent, reason, running_from: from, running_to: to, ...filter}) => ({route: '/v1/refunds',
      body: {filter: {...filter, running_from: instantOf(from), running_to: instantOf(to)}, share: shareOf(percent), reason}}),
    summary: refundSummary,
  },
  move: {
    load: withRun,
    fields: (subject) => [jobFields(subject), accountField(t('act.to'), 'to_account', '', subject.names)],
    request: (values, subject) => ({route: '/v1/moves', body: {...jobOf(values, subject), to_account: values.to_account, reason: values.reason}}),
    summary: ({runs, totals}, subject, {to_account: account}) => t('act.move_summary', {count: runs, amounts: amountsText(totals), account}),
  },
  accept: decision('accept'),
  dismiss: decision('dismiss'),
  confirm_stops: enforcement('confirm', ({confirmed, resumed}) => [resumed && t('act.resumes'),
    confirmed.length ? t('act.confirm_stops_summary', {count: confirmed.length, accounts: listText(confirmed)}) : t('act.no_stops'),
  ].filter(Boolean).join(' ')),
  release: enforcement('release', (reply, {cluster}) => t('act.release_summary', {cluster})),
};
