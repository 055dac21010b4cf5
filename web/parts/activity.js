// What ran, what was used of what was asked for, and what the rest cost.
import {link, linkWith} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {addDays} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {language, t} from '../lib/language.js';
import {bar, card, figure, links} from './layout.js';
import {projectLink} from './pool.js';
import {empty, region} from './region.js';
import {csvLink, longTable} from './table.js';
import {rangeOf, rangePicker} from './usage.js';

const SIZES = ['cpus', 'mem_gib', 'gpus'];
const GROUPS_MAX = 108;

export function percentCell(ratio) {
  return ratio === null ? '–' : format.percent(ratio);
}

/** A mean, so its seconds matter only when it is short. */
export function waitText(seconds) {
  return seconds === null ? '–' : format.duration(seconds < 600 ? seconds : Math.round(seconds / 60) * 60);
}

export function usedShare(label, ratio, note) {
  return ratio !== null && h('div', h('p.spread', h('span', label), h('span.quiet', format.percent(ratio))), bar(ratio), note && h('p.note', note));
}

/** A sentence whose {name}s are elements. */
function sentence(key, elements, values) {
  const marks = Object.fromEntries(Object.keys(elements).map((name) => [name, `{${name}}`]));
  return t(key, {...values, ...marks}).split(/\{(\w+)\}/).map((part, index) => (index % 2 ? elements[part] ?? `{${part}}` : part));
}

export function savingSentence(options, amount) {
  return sentence('activity.would_save', {options: h('code', options)}, {amount});
}

function whoseJobs({user, account}, filter) {
  return [!filter.user && user, account].filter(Boolean).join(' · ');
}

function adviceItem(item, unit, filter) {
  const {name, account, advice} = item;
  const lowered = SIZES.filter((size) => advice.asked[size] !== advice.request[size] && advice.most_used[size] !== null);
  const list = (sizes) => new Intl.ListFormat(language.locale).format(lowered.map((size) =>
    t(`activity.size_${size}`, {count: Number(sizes[size]), amount: format.amount(sizes[size])})));
  const jobs = h('a', {href: projectLink(account, {search: name}, 'runs')}, h('bdi', name));
  return h('li',
    h('p', sentence('activity.advice', {jobs}, {asked: list(advice.asked), used: list(advice.most_used)}), ' ',
      savingSentence(advice.options, `${format.amount(advice.saving)} ${unit}`)),
    h('p.quiet', `${whoseJobs(item, filter)} · ${t('activity.job_count', {count: advice.runs})}`));
}

function savings({totals, items, units}, filter, adviceMax) {
  const wasteful = totals.filter(({avoidable}) => avoidable > 0);
  if (!wasteful.length) return h('p.quiet', t('activity.nothing_to_save'));
  const advised = items.filter(({advice}) => advice).slice(0, adviceMax);
  return [
    h('div.columns', wasteful.map(({resource, cost, avoidable}) => h('div', figure(format.amount(avoidable), units[resource], 'minor'),
      h('p.quiet', t('activity.share_of_cost', {share: format.percent(avoidable / cost)}))))),
    advised.length > 0 && h('ul.advice', advised.map((item) => adviceItem(item, units[item.resource], filter))),
  ];
}

/** For the home page. It shows nothing until one of the person's jobs has been measured. */
export function mySavings(user) {
  return region(async () => {
    const report = await get('/v1/efficiency', {user});
    const tools = h('a.button.small', {href: link('/activity')}, t('activity.mine'));
    return report.items.length > 0 && card(t('activity.avoidable'), {note: t('activity.last_30'), tools}, savings(report, {user}, 2));
  });
}

async function wasteCard(filter, key, report) {
  const title = t(`activity.by_${key}`);
  const nameOf = (item) => (key === 'account' ? h('a', {href: projectLink(item.account, {from: filter.from, to: filter.to}, 'activity')}, item.account) :
    [h('bdi', item[key] ?? t('usage.no_name')), key === 'name' && h('span.note.as-is', whoseJobs(item, filter))]);
  const columns = [
    {label: t(`column.${key}`), kind: 'wide', cell: nameOf},
    {label: t('project.runs'), kind: 'number extra', cell: (item) => format.exact(item.measured_runs)},
    {label: t('activity.cpu'), kind: 'number extra', cell: (item) => percentCell(item.cpu_efficiency)},
    {label: t('activity.memory'), kind: 'number extra', cell: (item) => percentCell(item.memory_efficiency)},
    {label: t('column.cost'), kind: 'number extra', cell: (item) => format.amount(item.cost)},
    {label: t('activity.avoidable'), kind: 'number', cell: (item) => [format.amount(item.avoidable), h('span.note.as-is', report.units[item.resource])]},
  ];
  return card(title, {tools: csvLink(title, '/v1/efficiency', {...filter, group_by: key, limit: 10000})},
    await longTable(title, columns, report.items, 8));
}

// The server prices the runs again for each grouping, so the others wait until they are asked for.
async function wasteCards(filter, key) {
  const report = await get('/v1/efficiency', {...filter, group_by: key, limit: GROUPS_MAX});
  if (!report.items.length) return h('div.card', empty(t('activity.unmeasured'), t('activity.unmeasured_note')));
  return [card(t('activity.avoidable'), {note: t('activity.avoidable_note')}, savings(report, filter, 5)), await wasteCard(filter, key, report)];
}

async function summary(filter) {
  const {items: [total], counted_from: countedFrom} = await get('/v1/activity', {...filter, group_by: 'none'});
  if (countedFrom > filter.from) return h('div.card', empty(t('activity.counting', {day: format.day(countedFrom)})));
  if (!total) return h('div.card', empty(t('activity.none')));
  const notes = [t('activity.job_count', {count: total.runs}), total.gpu_hours > 0 && `${format.amount(total.gpu_hours)} ${t('activity.gpu_hours_unit')}`,
    total.mean_wait_seconds !== null && t('activity.waited', {wait: waitText(total.mean_wait_seconds)})];
  return h('div.columns',
    card(t('activity.ran'), {note: t('activity.ran_note')}, figure(format.amount(total.core_hours), t('activity.core_hours_unit')),
      h('p.quiet', notes.filter(Boolean).join(' · '))),
    card(t('run.asked_used'), {note: t('activity.measured', {share: format.percent(total.measured_share ?? 0)})},
      ['cpu', 'memory', 'gpu', 'time'].map((part) => usedShare(t(`activity.${part}`), total[`${part}_efficiency`]))));
}

function utilisationColumns(key) {
  return [
    {label: t(`column.${key}`), kind: 'wide', cell: (item) => [item[key] ?? t('usage.no_name'), key === 'partition' && [' ', h('span.quiet', item.cluster)]]},
    {label: t('project.runs'), kind: 'number extra', cell: (item) => format.exact(item.runs)},
    {label: t('activity.wait'), kind: 'number extra', cell: (item) => waitText(item.mean_wait_seconds)},
    {label: t('activity.gpu_hours'), kind: 'number extra', cell: (item) => format.amount(item.gpu_hours)},
    {label: t('activity.core_hours'), kind: 'number', cell: (item) => format.amount(item.core_hours)},
    {label: t('activity.of_capacity'), kind: 'number', cell: (item) => percentCell(item.utilisation)},
  ];
}

function utilisationCard(filter, key) {
  const title = t(`usage.by_${key}`);
  const query = {...filter, group_by: key};
  return card(title, {note: t('activity.capacity_note'), tools: csvLink(title, '/v1/utilisation', query)}, region(async () => {
    const items = await getAll('/v1/utilisation', query);
    return longTable(title, utilisationColumns(key), items.sort((a, b) => b.core_hours - a.core_hours), 8, empty(t('activity.none')));
  }));
}

async function ownedCard(query) {
  const title = t('activity.owned');
  const items = await getAll('/v1/utilisation', query);
  return items.length > 0 && card(title, {note: t('activity.owned_note'), tools: csvLink(title, '/v1/utilisation', query)},
    await longTable(title, utilisationColumns('partition'), items, 8));
}

/** `whose` is {user}, {branch}, or {} for the centre. */
export function activityPage({me, query}, whose) {
  const range = rangeOf(query, me.today, addDays(me.today, -29));
  const filter = {...whose, ...range};
  const keys = whose.user ? ['name'] : ['name', 'user', 'account'];
  const key = keys.includes(query.by) ? query.by : keys[0];
  return [
    rangePicker(range, me.today),
    region(() => summary(filter)),
    whose.branch && region(() => ownedCard({owner: whose.branch, ...range})),
    keys.length > 1 && h('div', links('segments', t('activity.avoidable'), keys.map((by) =>
      ({label: t(`activity.by_${by}`), href: linkWith({by}), isCurrent: by === key})))),
    region(() => wasteCards(filter, key)),
    !whose.user && !whose.branch && utilisationCard(filter, 'cluster'),
    !whose.user && utilisationCard(filter, 'partition'),
  ];
}
