// A pool at a glance: what is left, how long that lasts, and how fresh the figures are.
import {link, linkWith, path} from '../lib/address.js';
import {daysBetween} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {badge, facts, figure, links, notice, width} from './layout.js';

const STALE_MS = 3_600_000;

/** How a pool can stand, the most urgent first, with the tone of each. */
export const STANDINGS = {exhausted: 'bad', low: 'warn', early: 'warn', unfunded: 'plain', active: 'good'};

function standingOf(pool) {
  return pool.state === 'active' && pool.runs_out_on ? 'early' : pool.state;
}

export function standingBadge(pool) {
  return badge(STANDINGS[standingOf(pool)], t(`standing.${standingOf(pool)}`));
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

/** Like a fuel gauge: the solid part is free to spend, and running jobs may take the hatched part. */
export function gauge(pool) {
  const free = Math.max(pool.available, 0);
  return h(`span.gauge.${pool.state}`,
    h('span.free', {style: {width: width(free / pool.granted)}}),
    h('span.reserved', {style: {width: width((pool.remaining - free) / pool.granted)}}));
}

export function isStale(through) {
  return Date.now() - Date.parse(through) > STALE_MS;
}

function balance(pool) {
  if (pool.state === 'unfunded') {
    return h('div.balance', h('p.label', t('pool.unfunded')), figure(format.amount(pool.unfunded)));
  }
  const isInDebt = pool.remaining < 0;
  return h('div.balance',
    h('p.label', t(isInDebt ? 'pool.debt' : 'pool.left')),
    figure(format.amount(isInDebt ? pool.debt : pool.remaining),
      t(isInDebt ? 'pool.beyond' : 'pool.of', {granted: format.amount(pool.granted)}), isInDebt && 'bad-text'),
    gauge(pool),
    h('p.note', pool.reserved > 0 ? [h('span.swatch.reserved'), t('pool.reserved_note', {amount: format.amount(pool.reserved)})]
      : t('pool.none_reserved')),
    pool.unreleased > 0 && h('p.note', t('pool.unreleased_note', {amount: format.amount(pool.unreleased)})));
}

function outlook(pool) {
  const ends = pool.period_ends && format.day(pool.period_ends);
  if (pool.state === 'unfunded') return [t('pool.grant'), t('pool.no_grant'), t('pool.no_grant_note')];
  if (!pool.runs_out_on) {
    return [t('pool.lasts'), ends ?? t('pool.no_end'), t(ends ? 'pool.lasts_note' : 'pool.no_end_note')];
  }
  const when = format.inDays(daysBetween(pool.on, pool.runs_out_on));
  const isOut = pool.state === 'exhausted';
  return [t(isOut ? 'pool.ran_out' : 'pool.runs_out'), format.day(pool.runs_out_on),
    [t(isOut ? 'pool.ran_out_note' : 'pool.runs_out_note', {when}), ' ', ends && t('pool.ends_note', {day: ends})]];
}

export function accountNotice({state}) {
  return state !== 'open' && notice('warn', t(`project.${state}`));
}

function freshness(pool) {
  const through = pool.complete_through;
  const held = pool.held_runs > 0 && h('a.warn-text', {href: projectLink(pool.account, {held: true}, 'runs')},
    t('pool.held', {count: pool.held_runs}));
  const unknown = pool.backfilling ? 'pool.backfilling' : 'pool.fresh_unknown';
  const text = through ? t(isStale(through) ? 'pool.stale' : 'pool.fresh', {when: format.instant(through)}) : t(unknown);
  return h('p.pool-foot', h('span', {class: (pool.backfilling || isStale(through)) && 'warn-text'}, text), held);
}

/** `more` fills the third column, and `notices` stand below. */
export function poolCard(pool, title, more, ...notices) {
  return h('section.card.pool',
    h('div.card-head', h('h2', title), standingBadge(pool)),
    h('div.pool-body', balance(pool), facts('outlook', [outlook(pool)]), more),
    notices, freshness(pool));
}
