// A project: one of its pools in depth, its runs, or its statement.
import {link, path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {burnDown} from '../parts/burn_down.js';
import {capsCard, capsOf} from '../parts/caps.js';
import {facts, heading, links} from '../parts/layout.js';
import {liveRegion} from '../parts/live.js';
import {openJobsCard} from '../parts/open_jobs.js';
import {accountNotice, poolCard, projectLink, resourcePicker, unitOf} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {runSearch} from '../parts/runs.js';
import {rangeOf, rangePicker, usageBy, usageOverTime} from '../parts/usage.js';
import {billTab} from './bill.js';
import {statementTab} from './statement.js';

function figures(pool) {
  const names = ['used', ...['earlier_usage', 'even_share', 'unreleased', 'running', 'queued', 'expired', 'written_off', 'unfunded', 'billable'].filter((name) => pool[name] > 0)];
  if (pool.reserved > 0) names.push('available');
  return facts('ledger', names.map((name) => [t(`pool.${name}`), format.amount(pool[name])]));
}

async function overviewTab(pool, caps, {me, query}) {
  const range = rangeOf(query, pool.on, pool.period_starts);
  const filter = {account: pool.account, resource: pool.resource, ...range};
  return [
    liveRegion(async () => {
      const now = await get(path`/v1/accounts/${pool.account}/pools/${pool.resource}`);
      return poolCard(now, unitOf(now), figures(now));
    }),
    openJobsCard({account: pool.account, resource: pool.resource}),
    pool.period_starts && burnDown(pool),
    await capsCard(caps, pool, me.user),
    rangePicker(range, pool.on, pool.period_starts),
    usageOverTime(filter, unitOf(pool)),
    h('div.columns', ['user', 'partition', 'cluster'].map((key) => usageBy(filter, key))),
  ];
}

export function projectView(context, account, tab) {
  const {me, query} = context;
  const route = path`/v1/accounts/${account}`;
  const [title, beside] = [h('span'), h('div')];
  const tabTo = (name) => ({label: t(`project.${name ?? 'overview'}`), href: projectLink(account, {resource: query.resource}, name)});
  function poolTab(pools, caps) {
    const pool = pools.find(({resource}) => resource === query.resource) ?? pools.find(({state}) => state !== 'unfunded') ?? pools[0];
    if (!pool) return h('div.card', empty(t('project.no_pools'), t('project.no_pools_note')));
    fill(beside, resourcePicker(pools.map(({resource}) => resource), pool.resource));
    return tab ? statementTab(pool, context) : overviewTab(pool, caps, context);
  }
  const tabs = links('tabs', t('column.account'), [tabTo(), tabTo('runs'), tabTo('statement'), tabTo('billing'),
    me.isStaff && {label: t('manage.members'), href: link(path`/centre/projects/${account}`)}]);
  const billing = tabs.querySelector(`[href="${CSS.escape(tabTo('billing').href)}"]`);
  billing.hidden = tab !== 'billing';
  return [
    heading(account, {above: h('a', {href: link('/')}, '← ', t(me.user ? 'home.title' : 'centre.title')), below: title, beside}),
    tabs,
    region(async () => {
      const [about, terms, pools, caps] = await Promise.all([get(route), get(`${route}/terms`, {limit: 1}),
        !['runs', 'billing'].includes(tab) && getAll(`${route}/pools`), !tab && capsOf(account)]);
      fill(title, about.title);
      if (tab === 'billing') return billTab(about, context);
      billing.hidden = !terms.items.length;
      return [(tab || !pools.length) && accountNotice(about), pools ? await poolTab(pools, caps) : runSearch(query, account)];
    }),
  ];
}
