// The director's year, on one sheet of paper.
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {percentCell, waitText} from '../parts/activity.js';
import {chart, legend} from '../parts/chart.js';
import {field, input, queryForm, select} from '../parts/form.js';
import {bar, card, figure} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';
import {csvLink, longTable} from '../parts/table.js';

const ROUTE = '/v1/annual-report';
// As many as fit the sheet. The CSV file has all.
const ROWS = 6;

function tile(label, value, before, text) {
  return value !== null && h('div.card.tile', h('p.label', label), figure(text(value)),
    before !== null && h('p.note', t('annual.before', {value: text(before)})));
}

function tiles({previous, ...total}) {
  const of = (label, key, text) => tile(t(label), total[key], previous.runs ? previous[key] : null, text);
  return h('div.tiles',
    of('activity.core_hours', 'core_hours', format.amount),
    (total.gpu_hours > 0 || previous.gpu_hours > 0) && of('activity.gpu_hours', 'gpu_hours', format.amount),
    of('project.runs', 'runs', format.exact),
    of('annual.utilisation', 'utilisation', format.percent),
    of('activity.wait', 'mean_wait_seconds', waitText),
    of('annual.energy', 'energy_kwh', format.amount),
    of('annual.co2', 'co2_kg', format.amount));
}

async function monthsCard({months}) {
  const label = ({name}, options) => format.day(`${name}-01`, options);
  const peak = months.reduce((most, other) => (other.core_hours - most.core_hours > 0 ? other : most));
  const bars = (amountOf, backgroundColor) => ({data: months.map((month) => Number(amountOf(month))), backgroundColor, borderRadius: 3, maxBarThickness: 28});
  const picture = await chart(t('usage.summary', {when: label(peak, {month: 'long'}), amount: format.amount(peak.core_hours)}), (colour) => ({
    type: 'bar',
    data: {
      labels: months.map((month) => label(month, {month: 'short'})),
      datasets: [bars((month) => month.previous.core_hours, colour('edge')), bars((month) => month.core_hours, colour('accent-fill'))],
    },
    options: {plugins: {tooltip: {callbacks: {label: (item) => format.amount(item.raw)}}}},
  }));
  return h('div.short', card(t('annual.months'), {tools: legend([['before', t('annual.year_before')], ['line', t('annual.this_year')]])}, picture));
}

function changeText({change}) {
  return change === null ? '–' : `${change > 0 ? '+' : ''}${format.percent(change)}`;
}

const hoursColumns = () => [
  {label: t('activity.core_hours'), kind: 'number', cell: (row) => format.compact(row.core_hours)},
  {label: t('annual.change'), kind: 'number', cell: changeText},
];

async function sharesCard(report, section) {
  const title = t(`annual.${section}`);
  const columns = [{label: t('column.name'), kind: 'wide', cell: (row) => [row.name ?? t('annual.none'), bar(row.share)]}, ...hoursColumns()];
  return report[section].some(({name}) => name) && card(title, {}, await longTable(title, columns, report[section], ROWS));
}

function sizeText({sizes}, {name, cluster, core_hours: hours}) {
  const own = sizes.filter((row) => row.name === name && row.cluster === cluster && row.size && row.core_hours > 0);
  const most = own.sort((a, b) => b.core_hours - a.core_hours)[0];
  return most ? `${most.size.replace('-', '–')} (${format.percent(most.core_hours / hours)})` : '–';
}

async function machinesCard(report, section) {
  const title = t(`annual.${section}`);
  const isPartition = section === 'partitions';
  const columns = [
    {label: t('column.name'), kind: 'wide', cell: (row) => [row.name ?? t('usage.no_name'), isPartition && report.clusters.length > 1 && [' ', h('span.quiet', row.cluster)]]},
    {label: t('project.runs'), kind: 'number extra', cell: (row) => format.exact(row.runs)},
    ...hoursColumns(),
    {label: t('annual.utilisation'), kind: 'number', cell: (row) => percentCell(row.utilisation)},
    {label: t('activity.wait'), kind: 'number', cell: (row) => waitText(row.mean_wait_seconds)},
    isPartition ? {label: t('annual.usual_size'), kind: 'number', cell: (row) => sizeText(report, row)} :
      {label: t('annual.gpu_utilisation'), kind: 'number', cell: (row) => percentCell(row.gpu_utilisation)},
  ];
  return card(title, {}, await longTable(title, columns, report[section], isPartition ? ROWS : ROWS / 2));
}

function yearForm(report, query) {
  const months = Array.from({length: 12}, (_, index) => [String(index + 1), format.day(Date.UTC(2000, index), {month: 'long'})]);
  return h('div.toolbar',
    h('div.tools', h('button', {type: 'button', onclick: () => print()}, t('annual.print')), csvLink(t('centre.annual-report'), ROUTE, query)),
    queryForm('filters.inline', t('range.apply'),
      field(t('annual.year'), input('year', report.from.slice(0, 4), {type: 'number', min: 1971, max: 2198, required: true})),
      field(t('annual.first_month'), select('first_month', String(Number(report.from.slice(5, 7))), months))));
}

export function annualReportTab({query: {year, first_month}}) {
  return region(async () => {
    const report = await get(ROUTE, {year, first_month});
    const form = yearForm(report, {year, first_month});
    if (!report.clusters.length) return [form, h('div.card', empty(t('activity.none')))];
    const days = (from, to) => ({from: format.day(from), to: format.day(to)});
    return [form, h('div.stack.annual',
      h('div', h('h2', t('annual.title', days(report.from, report.to))), h('p.quiet', t('annual.note', days(report.previous_from, report.previous_to)))),
      tiles(report.total),
      await monthsCard(report),
      h('div.columns', await Promise.all(['faculties', 'tags', 'projects'].map((section) => sharesCard(report, section)))),
      await machinesCard(report, 'clusters'),
      await machinesCard(report, 'partitions'))];
  });
}
