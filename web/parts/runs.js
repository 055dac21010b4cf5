// Tables of runs.
import {here, link, path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {dayInput, field, input, queryForm, select} from './form.js';
import {badge, card, english, figure} from './layout.js';
import {liveRegion} from './live.js';
import {openJobsCard} from './open_jobs.js';
import {empty, region} from './region.js';
import {csvLink, listTable} from './table.js';

const STATES = ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMEOUT', 'OUT_OF_MEMORY', 'NODE_FAIL', 'PREEMPTED', 'REQUEUED'];

export function runState(state) {
  return h(state === 'COMPLETED' ? 'span' : 'span.warn-text', term('run_state', state ?? ''));
}

export function cost(run) {
  if (run.hold) return badge('warn', t('run.held'));
  if (!run.charges.length) return h('span.quiet', t('run.free'));
  return run.charges.map((charge) => h('div', format.amount(charge.amount - charge.refunded), ' ', h('span.quiet', charge.resource),
    charge.refunded > 0 && h('span.note', t('run.refunded_note', {amount: format.amount(charge.refunded)}))));
}

const COLUMNS = {
  job: {cell: (run) => h('a', {href: link(path`/runs/${run.id}`)}, run.job)},
  name: {kind: 'wide', cell: (run) => h('bdi', run.name)},
  account: {kind: 'extra', cell: (run) => run.account},
  user: {kind: 'extra', cell: (run) => run.user},
  cluster: {kind: 'extra', cell: (run) => run.cluster},
  partition: {kind: 'extra', cell: (run) => run.partition},
  state: {kind: 'extra', cell: (run) => runState(run.state)},
  ended: {kind: 'extra', cell: (run) => run.end && format.instant(run.end)},
  elapsed: {kind: 'number extra', cell: (run) => run.elapsed_seconds !== null && format.duration(run.elapsed_seconds)},
  reason: {kind: 'wide', cell: (run) => english(run.hold_reason)},
  cost: {kind: 'number cost', cell: cost},
};

export function runColumns(...names) {
  return names.map((name) => ({label: t(`column.${name}`), ...COLUMNS[name]}));
}

/** A reply of /v1/runs/total: what they cost after refunds, and one sentence. */
export function runTotal({runs, held_runs, charges}) {
  const refunds = charges.filter(({refunded}) => refunded > 0).map(({resource, refunded}) => `${format.amount(refunded)} ${resource}`);
  return runs > 0 && h('div',
    charges.map(({resource, unit, net}) => figure(format.amount(net), unit ?? resource)),
    !charges.length && !held_runs && figure(t('run.free')),
    h('p.quiet', t(refunds.length ? 'runs.total_refunded' : 'runs.total', {count: runs, refunds: refunds.join(', ')}),
      held_runs > 0 && [' ', t('runs.total_held', {count: held_runs})]));
}

// A job's or a workflow's total is quick. Any other may read years of runs, so it waits to be asked for.
function listTotal(filter) {
  const make = async () => runTotal(await get('/v1/runs/total', filter));
  if (filter.job || filter.search) return liveRegion(make);
  const element = h('div', {tabindex: -1}, h('button', {type: 'button', onclick: show}, t('runs.add_up')));
  function show() {
    fill(element, region(make)).focus({preventScroll: true});
  }
  return element;
}

/** The runs that the address asks for: of one account, or with none, all that the reader may see. */
export function runSearch({job, search, user, state, from, to, held, cluster}, account) {
  const asked = {job, search, user, state, from, to, held, cluster};
  const filter = {account, ...asked};
  const isFiltered = Object.values(asked).some(Boolean);
  const title = t(held ? 'held.runs' : 'runs.finished');
  const columns = runColumns('job', 'name', 'user', job ? 'cluster' : account ? 'partition' : 'account', held ? 'reason' : 'state', 'ended', 'elapsed', 'cost');
  const clear = isFiltered && h('a.button.small', {href: link(here().path)}, t('runs.clear'));
  const form = queryForm('filters', t('runs.search'),
    field(t('runs.job'), input('job', job)),
    field(t('runs.name'), input('search', search, {type: 'search', placeholder: 'nf-*'})),
    field(t('column.user'), input('user', user)),
    field(t('column.state'), select('state', state, [['', t('any')], ...STATES.map((code) => [code, term('run_state', code)])])),
    field(t('range.from'), dayInput('from', from)),
    field(t('range.to'), dayInput('to', to)));
  return [
    !(state || to || held) && openJobsCard({account, job, search, user, cluster}),
    card(title, {note: `${t('runs.note')} ${t('runs.whose')}`, tools: [clear, csvLink(title, '/v1/runs', filter)]},
      form, !held && listTotal(filter),
      liveRegion(() => listTable(title, columns, '/v1/runs', filter, empty(t(isFiltered ? 'runs.no_match' : 'runs.none'))))),
  ];
}
