// A pool at a glance: what is left, how long that lasts, and how fresh the figures are.
import {link, linkWith, path} from '../lib/address.js';
import {daysBetween} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {badge, facts, figure, links, notice, width} from './layout.js';

/** How a pool can stand, the most urgent first, with the tone of each. */
export const STANDINGS = {exhausted: 'bad', stopped: 'bad', low: 'warn', early: 'warn', expiring: 'warn', unfunded: 'plain',
  active: 'good', billed: 'plain', closed: 'plain'};

export function standingBadge(pool) {
  return badge(STANDINGS[pool.standing], t(`standing.${pool.standing}`));
}

export function unitOf(pool) {
  return pool.unit ?? pool.resource;
}

export function projectLink(account, query, tab) {
  return link(path`/projects/${account}` + (tab ? `/${tab}` : ''), query);
}

export function poolRoute(pool) {
  return path`/v1/accounts/${pool.account}/pools/${pool.resource}`;
}

export function resourcePicker(resources, chosen) {
  return resources.length > 1 && links('segments', t('column.resource'), resources.map((resource) =>
    ({label: resource, href: linkWith({resource}), isCurrent: resource === chosen})));
}

// It leaves out the slices that have expired or are still to come.
function wholeOf(pool) {
  return Number(pool.used) + Number(pool.remaining);
}

/** Like a fuel gauge: the solid part is free to spend, and running jobs may take the hatched part. */
export function gauge(pool) {
  const left = 1 - (pool.percent_used ?? 100) / 100;
  const reserved = Math.min(pool.reserved / wholeOf(pool), left);
  return h(`span.gauge.${pool.state}`,
    h('span.free', {style: {width: width(left - reserved)}}), h('span.reserved', {style: {width: width(reserved)}}));
}

/** A stop that comes from above `own` names the project where it began. */
export function stopText({cause, account, in_force: isInForce}, own) {
  const why = account === own ? t(`stop.${cause}`) : t('stop.above', {account, why: t(`stop.${cause}`)});
  return `${why} ${t(isInForce ? 'stop.in_force' : 'stop.not_in_force')}`;
}

function dated({on, amount}) {
  return {day: on && format.day(on), amount: amount && format.amount(amount)};
}

function drawsAbove(pool) {
  return !pool.period_starts && ['active', 'exhausted'].includes(pool.state);
}

function headline(pool) {
  if (drawsAbove(pool)) {
    return pool.limited_by ? [t('pool.left_in', pool.limited_by), figure(format.amount(Math.max(pool.limited_by.available, 0)))]
      : [t('pool.used'), figure(format.amount(pool.used))];
  }
  const whole = {granted: format.amount(wholeOf(pool))};
  const isFunded = pool.state !== 'unfunded';
  if (pool.state === 'billed') return [t('pool.billable_in_month'), figure(format.amount(pool.billable_in_month))];
  if (pool.debt > 0) return [t('pool.debt'), figure(format.amount(pool.debt), isFunded && t('pool.beyond', whole), 'bad-text')];
  if (!isFunded && pool.unfunded > 0) return [t('pool.unfunded'), figure(format.amount(pool.unfunded))];
  return [t('pool.left'), figure(format.amount(pool.remaining), isFunded && t('pool.of', whole))];
}

function balance(pool) {
  const [label, amount] = headline(pool);
  const notes = [
    pool.reserved > 0 && [h('span.swatch.reserved'),
      t(pool.remaining > 0 ? 'pool.reserved_note' : 'pool.running_note', {amount: format.amount(pool.reserved)})],
    pool.booked > 0 && t('pool.booked_note', {amount: format.amount(pool.booked)}),
    pool.limited_by && !drawsAbove(pool)
      && t('pool.limited_note', {...pool.limited_by, amount: format.amount(Math.max(pool.limited_by.available, 0))}),
    !pool.stop && pool.usable - pool.available < 0 && t('pool.usable_note', {amount: format.amount(pool.usable)}),
    pool.next_expiry && pool.next_expiry.on !== pool.period_ends && t('pool.expiry_note', dated(pool.next_expiry)),
    pool.next_grant && t('pool.grant_note', dated(pool.next_grant)),
  ];
  return h('div.balance', h('p.label', label), amount, !['unfunded', 'billed'].includes(pool.state) && !drawsAbove(pool) && gauge(pool),
    notes.filter(Boolean).map((note) => h('p.note', note)));
}

function outlook(pool) {
  const {code, on} = pool.outlook;
  const values = {...dated(pool.outlook), when: on && format.inDays(daysBetween(pool.on, on))};
  const ends = pool.period_ends && [' ', t('pool.ends_note', {day: format.day(pool.period_ends)})];
  switch (code) {
    case 'stopped': return [t('pool.new_jobs'), t(pool.stop.in_force ? 'pool.stopped' : 'pool.not_allowed')];
    case 'billed': return [t('project.billing'), h('a', {href: projectLink(pool.account, {}, 'billing')}, t('standing.billed')), t('pool.billed_note')];
    case 'no_grant': return [t('pool.grant'), t('pool.no_grant'), t('pool.no_grant_note')];
    case 'draws_above': return [t('branch.budget'), t('pool.no_budget'), t('pool.no_budget_note')];
    case 'cap_runs_out': return [t('pool.cap_runs_out'), values.day, t('pool.cap_runs_out_note', values)];
    case 'not_started': return [t('pool.starts'), values.day, t('pool.ran_out_note', values)];
    case 'ended': return [t('pool.ended'), values.day, t('pool.ended_note')];
    case 'exhausted': return [t('pool.ran_out'), values.day, [t('pool.ran_out_note', values), ends]];
    case 'runs_out': return [t('pool.runs_out'), values.day, [t(pool.booked > 0 ? 'pool.runs_out_booked_note' : 'pool.runs_out_note', values), ends]];
    case 'runs_out_above': return [t('pool.runs_out_above'), values.day, t('pool.runs_out_above_note', values)];
    case 'expires': return [t('pool.expires'), values.day, t('pool.expires_note', values)];
    default: return [t('pool.lasts'), values.day ?? t('pool.no_end'), t(on ? 'pool.lasts_note' : 'pool.no_end_note')];
  }
}

export function capText({cap, per}) {
  return per === 'month' ? t('cap.a_month', {amount: format.amount(cap)}) : format.amount(cap);
}

function capNotice({cap, stop}) {
  const values = cap && {left: format.amount(cap.available), cap: capText({...cap, cap: cap.amount})};
  const above = cap?.account && t('cap.set_in', cap);
  if (stop?.cause === 'member_cap') return notice('bad', t('cap.own_spent', values), above, t(stop.in_force ? 'stop.in_force' : 'stop.not_in_force'));
  return cap && notice('plain', t('cap.own', values), above);
}

export function accountNotice({state}) {
  return state !== 'open' && notice('warn', t(`project.${state}`));
}

function freshness(pool) {
  const through = pool.complete_through;
  const held = pool.held_runs > 0 && h('a.warn-text', {href: projectLink(pool.account, {held: true}, 'runs')},
    t('pool.held', {count: pool.held_runs}));
  const unknown = pool.backfilling ? 'pool.backfilling' : 'pool.fresh_unknown';
  const text = through ? t(pool.is_stale ? 'pool.stale' : 'pool.fresh', {when: format.instant(through)}) : t(unknown);
  return h('p.pool-foot', h('span', {class: (pool.backfilling || pool.is_stale) && 'warn-text'}, text), held);
}

/** `more` fills the third column. */
export function poolCard(pool, title, more) {
  return h('section.card.pool',
    h('div.card-head', h('h2', title), standingBadge(pool)),
    h('div.pool-body', balance(pool), facts('outlook', [outlook(pool)]), more),
    pool.stop && pool.stop.cause !== 'member_cap' && notice(pool.stop.in_force ? 'bad' : 'warn', stopText(pool.stop, pool.account)),
    capNotice(pool), freshness(pool));
}
