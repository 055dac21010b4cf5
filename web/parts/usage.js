// Usage over a range of days: over time, and split by member, partition or cluster.
import {linkWith} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {addDays, daysBetween, isDay, monthStart, weekStart} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {chart} from './chart.js';
import {dayInput, field, queryForm} from './form.js';
import {bar, card, links} from './layout.js';
import {poolRoute} from './pool.js';
import {empty, region} from './region.js';
import {csvLink, longTable} from './table.js';

const STEPS = [
  {name: 'day', daysMax: 62, first: (day) => day, next: (day) => addDays(day, 1), tick: {month: 'short', day: 'numeric'}},
  {name: 'week', daysMax: 400, first: weekStart, next: (day) => addDays(day, 7), tick: {month: 'short', day: 'numeric'}},
  {name: 'month', daysMax: Infinity, first: monthStart, next: (day) => monthStart(day, 1), tick: {month: 'short', year: 'numeric'}},
];

/** The address's range; by default from `since`, or else a year back, until today. */
export function rangeOf(query, today, since) {
  const to = isDay(query.to) ? query.to : today;
  return {from: isDay(query.from) ? query.from : since && since <= to ? since : addDays(to, -364), to};
}

export function rangePicker(range, today, since, before) {
  const preset = (label, from) => ({label, href: linkWith({from, to: null}), isCurrent: range.from === from && range.to === today});
  return h('div.toolbar', before,
    links('segments', t('range.label'), [
      since && preset(t('range.grant'), since),
      ...[30, 90, 365].map((count) => preset(t('range.days', {count}), addDays(today, 1 - count))),
    ]),
    queryForm('filters.inline', t('range.apply'),
      field(t('range.from'), dayInput('from', range.from, {required: true})),
      field(t('range.to'), dayInput('to', range.to, {required: true}))));
}

function noUsage() {
  return empty(t('usage.none'));
}

async function usageChart(query, step) {
  const items = await getAll('/v1/usage', query);
  if (!items.length) return noUsage();
  const amounts = new Map(items.map((item) => [item.month ? `${item.month}-01` : item[step.name], item.amount]));
  const days = [];
  for (let day = step.first(query.from); isDay(day) && day <= query.to; day = step.next(day)) days.push(day);
  const [peakDay, peak] = [...amounts].reduce((most, other) => (other[1] - most[1] > 0 ? other : most));
  const title = (day) => t(`usage.one_${step.name}`, {day: format.day(day, step.name === 'month' ? step.tick : undefined)});
  return chart(t('usage.summary', {when: title(peakDay), amount: format.amount(peak)}), (colour) => ({
    type: 'bar',
    data: {
      labels: days.map((day) => format.day(day, step.tick)),
      datasets: [{data: days.map((day) => Number(amounts.get(day) ?? 0)), backgroundColor: colour('accent-fill'),
        hoverBackgroundColor: colour('accent'), borderRadius: 3, maxBarThickness: 36}],
    },
    options: {plugins: {tooltip: {callbacks: {title: ([item]) => title(days[item.dataIndex]), label: (item) => format.amount(item.raw)}}}},
  }));
}

/** `filter` is a query of /v1/usage, with a resource and a range. */
export function usageOverTime(filter, unit) {
  const step = STEPS.find(({daysMax}) => daysBetween(filter.from, filter.to) < daysMax);
  const title = t(`usage.per_${step.name}`);
  const query = {...filter, group_by: step.name};
  const note = t('usage.note', {unit, from: format.day(filter.from), to: format.day(filter.to)});
  const element = card(title, {note, tools: csvLink(title, '/v1/usage', query)}, region(() => usageChart(query, step)));
  element.classList.add('short');
  return element;
}

function sharesSource({account, resource, ...range}, key) {
  return key === 'user' ? [`${poolRoute({account, resource})}/shares`, range] : ['/v1/usage', {account, resource, ...range, group_by: key}];
}

/** [{name, amount, share}], the largest first. */
async function shares(filter, key) {
  const items = await getAll(...sharesSource(filter, key));
  const total = items.reduce((sum, item) => sum + Number(item.amount), 0);
  const unnamed = {other_members: 'usage.others', earlier_usage: 'line.earlier_usage', sub_accounts: 'project.branch'};
  return items.sort((a, b) => b.amount - a.amount).map((item) =>
    ({name: item[key] ?? t(unnamed[item.kind] ?? 'usage.no_name'), amount: item.amount, share: item.amount / total || 0}));
}

export function usageBy(filter, key) {
  const title = t(`usage.by_${key}`);
  const columns = [
    {label: t(`column.${key}`), kind: 'wide', cell: (part) => [part.name, bar(part.share)]},
    {label: t('column.used'), kind: 'number', cell: (part) => format.amount(part.amount)},
    {label: t('column.share'), kind: 'number', cell: (part) => h('span.quiet', format.percent(part.share))},
  ];
  return card(title, {tools: csvLink(title, ...sharesSource(filter, key))},
    region(async () => longTable(title, columns, await shares(filter, key), 8, noUsage())));
}

/** The three largest users of a pool's present grants. */
export function topUsers(pool) {
  return h('div.top-users', h('p.label', t('usage.who')), region(async () => {
    const parts = await shares({account: pool.account, resource: pool.resource}, 'user');
    if (!parts.length) return h('p.quiet', t('usage.nobody'));
    return h('ul', parts.slice(0, 3).map(({name, share}) => h('li', h('span', name), bar(share), h('span.quiet', format.percent(share)))));
  }));
}
