// The columns of a table of runs.
import {link, path} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {badge, runState} from './layout.js';

export function runLink(run) {
  return link(path`/runs/${run.id}`);
}

function cost(run) {
  if (run.hold) return badge('warn', t('run.held'));
  if (!run.charges.length) return h('span.quiet', t('run.free'));
  return run.charges.map((charge) => h('div', format.amount(charge.amount), ' ', h('span.quiet', charge.resource),
    charge.refunded > 0 && h('span.note', t('run.refunded_note', {amount: format.amount(charge.refunded)}))));
}

const COLUMNS = {
  job: {cell: (run) => h('a', {href: runLink(run)}, run.job)},
  name: {kind: 'wide', cell: (run) => h('bdi', run.name)},
  account: {kind: 'extra', cell: (run) => run.account},
  user: {kind: 'extra', cell: (run) => run.user},
  cluster: {kind: 'extra', cell: (run) => run.cluster},
  partition: {kind: 'extra', cell: (run) => run.partition},
  state: {kind: 'extra', cell: (run) => runState(run.state)},
  ended: {kind: 'extra', cell: (run) => run.end && format.instant(run.end)},
  elapsed: {kind: 'number extra', cell: (run) => run.elapsed_seconds !== null && format.duration(run.elapsed_seconds)},
  reason: {kind: 'wide', cell: (run) => h('span', {lang: 'en'}, run.hold_reason)},
  cost: {kind: 'number', cell: cost},
};

export function runColumns(...names) {
  return names.map((name) => ({label: t(`column.${name}`), ...COLUMNS[name]}));
}
