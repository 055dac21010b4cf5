// What runs and waits, and what it will cost.
import {link} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {card, english} from './layout.js';
import {jobsRegion} from './live.js';
import {stopText} from './pool.js';
import {csvLink, listTable} from './table.js';

function amounts({charges}, key) {
  return charges.map((charge) => h('div', format.amount(charge[key]), ' ', h('span.quiet', charge.resource)));
}

function atLimit(job) {
  if (job.hold_reason) return [t('open.unpriced'), h('span.note', english(job.hold_reason))];
  if (!job.charges.length) return h('span.quiet', t('run.free'));
  return job.limit_seconds === null ? h('span.quiet', t('open.no_limit')) : amounts(job, 'at_limit');
}

function state(job) {
  if (job.state === 'running') return [t('open.running'), h('span.note', t('open.since', {when: format.instant(job.start)}))];
  return [t('open.waiting', {count: job.tasks}), job.stop && h('span.note.warn-text', stopText(job.stop, job.account))];
}

function columns(filter) {
  return [
    {label: t('column.job'), cell: ({job, cluster}) => h('a', {href: link('/runs', {job, cluster})}, job)},
    {label: t('column.name'), kind: 'wide extra', cell: (job) => h('bdi', job.name)},
    !filter.user && {label: t('column.user'), kind: 'extra', cell: (job) => job.user},
    !filter.account && {label: t('column.account'), kind: 'extra', cell: (job) => job.account},
    {label: t('column.state'), kind: 'wide', cell: (job) => [state(job), !filter.user && h('span.note.phone-only', job.user)]},
    {label: t('open.so_far'), kind: 'number extra', cell: (job) => job.state === 'running' && amounts(job, 'so_far')},
    {label: t('open.at_limit'), kind: 'number cost', cell: atLimit},
  ].filter(Boolean);
}

function summary({running, waiting, charges}) {
  const costs = charges.map(({resource, unit, so_far, at_limit}) => t(at_limit === null ? 'open.cost_unlimited' : 'open.cost',
    {unit: unit ?? resource, so_far: format.amount(so_far), at_limit: format.amount(at_limit)}));
  return [t('open.counts', {running, waiting}), ...costs].join(' ');
}

/** Shows nothing while there are no such jobs. `filter` is that of /v1/open-jobs. */
export function openJobsCard(filter) {
  const title = t('open.title');
  return jobsRegion(async () => {
    const total = await get('/v1/open-jobs/total', filter);
    return total.running + total.waiting > 0 && card(title, {note: summary(total), tools: csvLink(title, '/v1/open-jobs', filter)},
      await listTable(title, columns(filter), '/v1/open-jobs', {...filter, limit: 10}));
  });
}
