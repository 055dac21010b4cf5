// A project: one of its pools in depth, its runs, or its statement.
import {link, linkWith, path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {burnDown} from '../parts/burn_down.js';
import {dayInput, field, input, queryForm, select} from '../parts/form.js';
import {card, facts, heading, links, notice} from '../parts/layout.js';
import {poolCard, projectLink, unitOf} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {runColumns} from '../parts/runs.js';
import {csvLink, listTable} from '../parts/table.js';
import {rangeOf, rangePicker, usageBy, usageOverTime} from '../parts/usage.js';
import {statementTab} from './statement.js';

const RUN_STATES = ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMEOUT', 'OUT_OF_MEMORY', 'NODE_FAIL', 'PREEMPTED', 'REQUEUED'];

function figures(pool) {
  const names = ['used', ...['even_share', 'running', 'queued', 'expired', 'written_off', 'unfunded'].filter((name) => pool[name] > 0)];
  if (pool.reserved > 0) names.push('available');
  return facts('ledger', names.map((name) => [t(`pool.${name}`), format.amount(pool[name])]));
}

function overviewTab(pool, query) {
  const range = rangeOf(query, pool.on, pool.period_starts);
  const filter = {account: pool.account, resource: pool.resource, ...range};
  return [
    poolCard(pool, unitOf(pool), pool.state !== 'unfunded' && figures(pool)),
    pool.period_starts && card(t('burn.title'), {note: pool.period_ends && t('burn.note')}, region(() => burnDown(pool))),
    rangePicker(range, pool.on, pool.period_starts),
    usageOverTime(filter, unitOf(pool)),
    h('div.columns', ['user', 'partition', 'cluster'].map((key) => usageBy(filter, key))),
  ];
}

function runsTab(account, {job, search, user, state, from, to, held}) {
  const filter = {account, job, search, user, state, from, to, held};
  const isFiltered = Boolean(job || search || user || state || from || to || held);
  const title = t(held ? 'held.runs' : 'project.runs');
  const columns = runColumns('job', 'name', 'user', 'partition', held ? 'reason' : 'state', 'ended', 'elapsed', 'cost');
  const clear = isFiltered && h('a.button.small', {href: projectLink(account, {}, 'runs')}, t('runs.clear'));
  return card(title, {note: `${t('runs.note')} ${t('runs.whose')}`, tools: [clear, csvLink(title, '/v1/runs', filter)]},
    queryForm('filters', t('runs.search'),
      field(t('runs.name'), input('search', search, {type: 'search'})),
      field(t('runs.job'), input('job', job)),
      field(t('column.user'), input('user', user)),
      field(t('column.state'), select('state', state, [['', t('any')], ...RUN_STATES.map((code) => [code, term('run_state', code)])])),
      field(t('range.from'), dayInput('from', from)),
      field(t('range.to'), dayInput('to', to))),
    region(() => listTable(title, columns, '/v1/runs', filter, empty(t(isFiltered ? 'runs.no_match' : 'runs.none')))));
}

function poolTab(pools, tab, query, beside) {
  const pool = pools.find(({resource}) => resource === query.resource) ?? pools.find(({state}) => state !== 'unfunded') ?? pools[0];
  if (!pool) return h('div.card', empty(t('project.no_pools'), t('project.no_pools_note')));
  if (pools.length > 1) {
    fill(beside, links('segments', t('column.resource'), pools.map((other) =>
      ({label: other.resource, href: linkWith({resource: other.resource}), isCurrent: other === pool}))));
  }
  return (tab ? statementTab : overviewTab)(pool, query);
}

export function projectView({me, query}, account, tab) {
  const route = path`/v1/accounts/${account}`;
  const [title, beside] = [h('span'), h('div')];
  const tabTo = (name) => ({label: t(`project.${name ?? 'overview'}`), href: projectLink(account, {resource: query.resource}, name)});
  return [
    heading(account, {above: h('a', {href: link('/')}, '← ', t(me.user ? 'home.title' : 'centre.title')), below: title, beside}),
    links('tabs', t('column.account'), [tabTo(), tabTo('runs'), tabTo('statement')]),
    region(async () => {
      const [about, pools] = await Promise.all([get(route), tab !== 'runs' && getAll(`${route}/pools`)]);
      fill(title, about.title);
      return [about.state !== 'open' && notice('warn', t(`project.${about.state}`)),
        pools ? poolTab(pools, tab, query, beside) : runsTab(account, query)];
    }),
  ];
}
