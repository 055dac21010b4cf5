// The whole centre, for admins and readers.
import {link} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {activityPage} from '../parts/activity.js';
import {field, input, queryForm, select} from '../parts/form.js';
import {badge, bar, card, figure, heading, links, notice} from '../parts/layout.js';
import {gauge, projectLink, resourcePicker, standingBadge, STANDINGS, unitOf} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable, table} from '../parts/table.js';
import {rangeOf, rangePicker, usageOverTime} from '../parts/usage.js';
import {accountsTab} from './accounts.js';
import {ACTS, actTab, MANAGER_ACTS, managerActView} from './acts.js';
import {annualReportTab} from './annual_report.js';
import {closingsTab} from './closings.js';
import {heldTab} from './held.js';
import {journalTab} from './journal.js';
import {missingView} from './sign_in.js';
import {stopsTab} from './stops.js';

const URGENT = '/v1/pools/by-urgency';

// A project that draws on the hours above it, or pays for all, has none of its own: a 0 would mislead.
const hasOwnHours = (pool) => !(pool.limited_by && !pool.is_budget) && !(pool.billed && !pool.period_starts);
const ownAmount = (pool, name) => (hasOwnHours(pool) ? format.amount(pool[name]) : null);

function runsOutText({outlook, runs_out_on: own}) {
  const day = outlook.code === 'runs_out_above' ? outlook.on : own;
  return day && format.day(day);
}

function poolsCard(standings, {search = '', standing, within}) {
  const filter = {search, standing, runs_out_within: within};
  const title = t('centre.pools');
  const counts = Object.keys(STANDINGS).map((code) => [code, `${t(`standing.${code}`)} (${format.exact(standings[code])})`]);
  const columns = [
    {label: t('column.account'), kind: 'wide', cell: (pool) =>
      h('a', {href: projectLink(pool.account, {resource: pool.resource})}, pool.account, ' ', h('span.quiet', pool.resource))},
    {label: t('column.state'), kind: within && 'extra', cell: standingBadge},
    {label: t('centre.share_left'), kind: 'extra', cell: (pool) => hasOwnHours(pool) && gauge(pool)},
    {label: t('pool.left'), kind: within ? 'number extra' : 'number', cell: (pool) => ownAmount(pool, 'remaining')},
    {label: t('column.granted'), kind: 'number extra', cell: (pool) => ownAmount(pool, 'granted')},
    {label: t('pool.runs_out'), kind: 'number', cell: runsOutText},
    {label: t('burn.grant_ends'), kind: within ? 'number' : 'number extra', cell: (pool) => pool.period_ends && format.day(pool.period_ends)},
  ];
  const filters = queryForm('filters', t('runs.search'),
    field(t('column.account'), input('search', search, {type: 'search'})),
    field(t('column.state'), select('standing', standing, [['', t('any')], ...counts])),
    field(t('centre.within'), select('within', within, [['', t('any')], ...[7, 31, 92].map((count) => [String(count), t(`centre.within_${count}`)])])));
  return card(title, {tools: csvLink(title, URGENT, filter)}, filters,
    region(() => listTable(title, columns, URGENT, filter, empty(t('centre.no_match')))));
}

function totalTile(total, unit) {
  return h('div.card.tile', h('p.label', unit),
    figure(format.amount(total.remaining), t('centre.left_of', {granted: format.amount(total.granted)})),
    bar(total.remaining / total.granted), h('p.note', t('centre.pool_count', {count: total.pools})),
    total.left_in_closed > 0 && h('p.note', t('centre.closed_note', {amount: format.amount(total.left_in_closed)})),
    total.unfunded > 0 && h('p.note', t('centre.unfunded_note', {amount: format.amount(total.unfunded)})));
}

function attentionTile({exhausted, stopped, low, early}) {
  const count = exhausted + stopped + low + early;
  return h('div.card.tile', h('p.label', t('centre.at_risk')), figure(format.exact(count)), h('p.note', t('centre.at_risk_note')));
}

function usageSection(units, today, query) {
  const resources = Object.keys(units).sort();
  const resource = resources.includes(query.resource) ? query.resource : resources[0];
  const range = rangeOf(query, today);
  return [rangePicker(range, today, null, resourcePicker(resources, resource)),
    usageOverTime({resource, ...range}, unitOf({resource, unit: units[resource]}))];
}

const HEALTH = {failing: ['bad', 'failing'], retired: ['plain', 'retired'], takes_uploads: ['plain', 'pushed'],
  backfilling: ['plain', 'waiting'], behind: ['warn', 'behind'], up_to_date: ['good', 'fresh']};

function health(cluster) {
  const [tone, key] = HEALTH[cluster.health];
  return [badge(tone, t(`cluster.${key}`)), cluster.problems?.map((problem) => h('span.note', {lang: 'en'}, problem))];
}

function clustersCard(clusters) {
  const title = t('centre.clusters');
  const columns = [
    {label: t('column.cluster'), cell: (cluster) => cluster.cluster},
    {label: t('column.state'), kind: 'wide', cell: health},
    {label: t('cluster.through'), cell: (cluster) => cluster.complete_through && format.instant(cluster.complete_through)},
    {label: t('project.runs'), kind: 'number extra', cell: (cluster) => cluster.runs !== null && format.exact(cluster.runs)},
    {label: t('centre.held'), kind: 'number', cell: ({held}) => (held ? h('a', {href: link('/centre/held')}, format.exact(held)) : held)},
  ];
  return card(title, {tools: csvLink(title, '/v1/clusters')},
    clusters.length ? table(title, columns, clusters) : empty(t('centre.no_clusters')));
}

function poolSections({items, standings, units}, totals, query) {
  if (!items.length) return h('div.card', empty(t('centre.no_pools'), t('centre.no_pools_note')));
  const unit = ({resource}) => unitOf({resource, unit: units[resource]});
  return [h('div.tiles', totals.map((total) => totalTile(total, unit(total))), attentionTile(standings)),
    poolsCard(standings, query), usageSection(units, items[0].on, query)];
}

function overviewTab({query}) {
  return region(async () => {
    const [pools, {totals}, clusters] = await Promise.all([get(URGENT, {limit: 1}), get('/v1/report', {group_by: 'parent'}),
      getAll('/v1/clusters')]);
    const failing = clusters.filter((cluster) => cluster.problems?.length).map(({cluster}) => cluster);
    return [failing.length > 0 && notice('bad', t('cluster.trouble', {clusters: failing.join(', ')})),
      poolSections(pools, totals, query), clustersCard(clusters)];
  });
}

const TABS = {projects: accountsTab, activity: (context) => activityPage(context, {}), 'annual-report': annualReportTab,
  held: heldTab, stops: stopsTab, billing: closingsTab, journal: journalTab};

export function centreView(context, tab, item) {
  const {me} = context;
  if (!me.isStaff && context.query.account && MANAGER_ACTS.includes(tab)) return managerActView(context, tab);
  const isAct = Object.hasOwn(ACTS, tab);
  if (!me.isStaff || (isAct ? !me.isAdmin : tab && !Object.hasOwn(TABS, tab))) return missingView();
  const tabs = links('tabs', t('centre.title'), [
    {label: t('project.overview'), href: link('/centre'), isCurrent: !tab},
    ...Object.keys(TABS).map((name) => ({label: t(`centre.${name}`), href: link(`/centre/${name}`), isCurrent: name === tab})),
    me.isAdmin && {label: t('centre.change'), href: link('/centre/grant'), isCurrent: isAct},
  ]);
  return [heading(t('centre.title')), tabs, isAct ? actTab(context, tab) : (TABS[tab] ?? overviewTab)(context, item)];
}
