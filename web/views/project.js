// A project: one of its pools in depth, its runs, its statement, its sub-projects, or its members.
import {link, path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {activityPage} from '../parts/activity.js';
import {burnDown} from '../parts/burn_down.js';
import {capsCard, capsOf} from '../parts/caps.js';
import {facts, heading, links} from '../parts/layout.js';
import {liveRegion} from '../parts/live.js';
import {openJobsCard} from '../parts/open_jobs.js';
import {accountNotice, poolCard, projectLink, resourcePicker, unitOf} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {reservationsCard} from '../parts/reservations.js';
import {runSearch} from '../parts/runs.js';
import {rangeOf, rangePicker, usageBy, usageOverTime} from '../parts/usage.js';
import {manageCards} from './accounts.js';
import {billTab} from './bill.js';
import {branchTab} from './branch.js';
import {statementTab} from './statement.js';

function figures(pool) {
  const names = [...pool.billed && pool.used === '0' ? [] : ['used'],
    ...['earlier_usage', 'even_share', 'unreleased', 'running', 'queued', 'expired', 'written_off', 'unfunded', 'billable'].filter((name) => pool[name] > 0)];
  if (pool.reserved > 0) names.push('available');
  return facts('ledger', names.map((name) => [t(`pool.${name}`), format.amount(pool[name])]));
}

async function overviewTab(pool, caps, {may}, {me, query}) {
  const range = rangeOf(query, pool.on, pool.period_starts);
  const filter = {account: pool.account, resource: pool.resource, ...range};
  const whole = may.includes('see_branch') ? {...filter, account: undefined, branch: pool.account} : filter;
  return [
    liveRegion(async () => {
      const now = await get(path`/v1/accounts/${pool.account}/pools/${pool.resource}`);
      return poolCard(now, unitOf(now), figures(now));
    }),
    openJobsCard({account: pool.account, resource: pool.resource}),
    pool.period_starts && burnDown(pool),
    await capsCard(caps, pool, me.user),
    await reservationsCard(pool.account, may.includes('see_members')),
    rangePicker(range, pool.on, pool.period_starts),
    usageOverTime(whole, unitOf(pool)),
    h('div.columns', ['user', 'partition', 'cluster'].map((key) => usageBy(key === 'user' ? filter : whole, key))),
  ];
}

export function projectView(context, account, tab) {
  const {me, query} = context;
  const route = path`/v1/accounts/${account}`;
  const [title, beside] = [h('span'), h('div')];
  const tabTo = (name) => ({label: t(`project.${name ?? 'overview'}`), href: projectLink(account, {resource: query.resource}, name)});
  function poolTab(pools, caps, about) {
    const pool = pools.find(({resource}) => resource === query.resource) ?? pools.find(({state}) => state !== 'unfunded') ?? pools[0];
    if (!pool) return h('div.card', empty(t('project.no_pools'), t('project.no_pools_note')));
    fill(beside, resourcePicker(pools.map(({resource}) => resource), pool.resource));
    if (tab === 'branch') return branchTab(pool, about, context);
    return tab ? statementTab(pool, context) : overviewTab(pool, caps, about, context);
  }
  const tabs = links('tabs', t('column.account'), [tabTo(), tabTo('runs'), tabTo('activity'), tabTo('statement'), tabTo('billing'), tabTo('branch'),
    me.isStaff ? {label: t('manage.members'), href: link(path`/centre/projects/${account}`)} : tabTo('manage')]);
  const [branch, manage] = [...tabs.children].slice(-2);
  branch.hidden = tab !== 'branch';
  manage.hidden = !me.isStaff && tab !== 'manage';
  const billing = tabs.querySelector(`[href="${CSS.escape(tabTo('billing').href)}"]`);
  billing.hidden = tab !== 'billing';
  return [
    heading(account, {above: h('a', {href: link('/')}, '← ', t(me.user ? 'home.title' : 'centre.title')), below: title, beside}),
    tabs,
    region(async () => {
      const [about, terms, pools, caps] = await Promise.all([get(route), get(`${route}/terms`, {limit: 1}),
        !['runs', 'activity', 'billing', 'manage'].includes(tab) && getAll(`${route}/pools`), !tab && capsOf(account)]);
      fill(title, about.title);
      branch.hidden = !about.may.includes('see_branch');
      manage.hidden = !about.may.includes('see_members');
      if (tab === 'billing') return billTab(about, context);
      billing.hidden = !terms.items.length;
      if (tab === 'activity') return activityPage(context, {branch: account});
      if (tab === 'manage') return manageCards(me, about);
      return [(tab || !pools.length) && accountNotice(about), pools ? await poolTab(pools, caps, about) : runSearch(query, account)];
    }),
  ];
}
