// A pool by the projects directly below it: their budgets, and their usage month by month.
import {getAll} from '../lib/api.js';
import {monthStart} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {actLink, actsColumn} from '../parts/act.js';
import {chart, legend} from '../parts/chart.js';
import {card} from '../parts/layout.js';
import {gauge, poolRoute, projectLink, standingBadge, unitOf} from '../parts/pool.js';
import {empty} from '../parts/region.js';
import {csvLink, longTable} from '../parts/table.js';
import {rangeOf, rangePicker} from '../parts/usage.js';

const SERIES = ['series-1', 'series-2', 'series-3', 'series-4', 'series-5'];

const sum = (amounts) => amounts.reduce((total, amount) => total + Number(amount ?? 0), 0);
const monthText = (month) => format.day(`${month}-01`, {month: 'short', year: 'numeric'});

function nameOf({kind, account}) {
  return kind === 'child' ? account : t(`branch.${kind}`, {account});
}

function budgetText({kind, pool}) {
  if (kind !== 'child') return null;
  return pool?.is_budget ? format.amount(pool.granted) : h('span.quiet', t('story.none'));
}

function partsTable(parts, resource, may) {
  return longTable(t('project.branch'), [
    {label: t('column.account'), kind: 'wide', cell: (part) => [
      part.kind === 'child' ? h('a', {href: projectLink(part.account, {resource})}, part.account) : nameOf(part),
      part.kind === 'child' && part.title && [' ', h('bdi.quiet', part.title)]]},
    {label: t('column.used'), kind: 'number', cell: (part) => format.amount(part.usage)},
    {label: t('branch.budget'), kind: 'number', cell: budgetText},
    {label: t('branch.available'), kind: 'number extra', cell: ({pool}) => pool && format.amount(Math.max(pool.available, 0))},
    {label: t('branch.budget_left'), kind: 'extra', cell: ({kind, pool}) => kind === 'child' && pool?.is_budget && gauge(pool)},
    {label: t('column.state'), kind: 'extra', cell: ({pool}) => pool && standingBadge(pool)},
    ...actsColumn(may.includes('set_budgets_below'), ({kind, account}) => kind === 'child' && actLink('budget', {account, resource}, account)),
  ], parts, 25);
}

/** From the first month with usage. */
function monthsOf(parts, {to}) {
  const months = [];
  const [first] = [...new Set(parts.flatMap((part) => Object.keys(part.months)))].sort();
  for (let day = `${first}-01`; day <= to; day = monthStart(day, 1)) months.push(day.slice(0, 7));
  return months;
}

async function byMonth(parts, range) {
  if (!parts.length) return empty(t('usage.none'));
  const months = monthsOf(parts, range);
  const series = (label, members, colour) => ({label, colour, data: months.map((month) => sum(members.map((part) => part.months[month])))});
  const rest = parts.slice(SERIES.length);
  const shown = [...parts.slice(0, SERIES.length).map((part, place) => series(nameOf(part), [part], SERIES[place])),
    ...rest.length ? [series(t('branch.rest', {count: rest.length}), rest, 'series-rest')] : []];
  return [
    await chart(t('branch.summary', {account: nameOf(parts[0]), amount: format.amount(parts[0].usage)}), (colour) => ({
      type: 'bar',
      data: {labels: months.map(monthText),
        datasets: shown.map((one) => ({label: one.label, data: [...one.data], backgroundColor: colour(one.colour), maxBarThickness: 36}))},
      options: {scales: {x: {stacked: true}, y: {stacked: true}},
        plugins: {tooltip: {callbacks: {label: (item) => t('labelled', {label: item.dataset.label, value: format.amount(item.raw)})}}}},
    })),
    legend(shown.map(({colour, label}) => [colour, label])),
    h('details', h('summary', t('branch.figures')), await longTable(t('branch.figures'), [{label: t('column.account'), cell: nameOf},
      ...months.map((month) => ({label: monthText(month), kind: 'number', cell: (part) => format.amount(part.months[month] ?? 0)}))], parts, 25)),
  ];
}

export async function branchTab(pool, {may}, {query}) {
  const {account, resource} = pool;
  const range = rangeOf(query, pool.on, pool.period_starts);
  const route = `${poolRoute(pool)}/branch`;
  const parts = (await getAll(route, range)).filter(({kind, usage}) => kind === 'child' || Number(usage)).sort((a, b) => b.usage - a.usage);
  const monthly = {branch: account, resource, ...range, group_by: 'account,month'};
  const note = t('usage.note', {unit: unitOf(pool), from: format.day(range.from), to: format.day(range.to)});
  const tools = [may.includes('add_sub_account') && actLink('sub_account', {account, resource}),
    may.includes('move_jobs') && actLink('move', {account}), csvLink(t('project.branch'), route, range)];
  return [
    rangePicker(range, pool.on, pool.period_starts),
    card(t('project.branch'), {note, tools}, await partsTable(parts, resource, may)),
    card(t('usage.per_month'), {note, tools: csvLink(t('usage.per_month'), '/v1/usage', monthly)},
      await byMonth(parts.filter(({usage}) => Number(usage)), range)),
  ];
}
