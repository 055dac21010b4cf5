// What a job will cost, by the cluster's own tariff, and how many hours to apply for.
import {getAll, send} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {field, input, numberInput, queryForm, select, suggesting} from '../parts/form.js';
import {card, english, facts, figure, heading, notice} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';

const DEFAULTS = {nodes: '1', cpus: '32', mem_gib: '64', gpus: '0', hours: '12', count: '1', margin: '20'};

function wholeField(label, name, job, min, hint) {
  return field(label, input(name, job[name], {type: 'number', min, required: true}), hint);
}

function jobForm(job, clusters, accounts, partitions) {
  const decimalField = (name) => field(t(`job.${name}`), numberInput(name, job[name], {required: true}));
  return queryForm('fields', t('estimate.submit'),
    field(t('column.cluster'), select('cluster', job.cluster, clusters)),
    suggesting(field(t('column.partition'), input('partition', job.cluster ? job.partition : partitions[0])), partitions),
    wholeField(t('job.nodes'), 'nodes', job, 1), wholeField(t('job.cpus'), 'cpus', job, 1),
    decimalField('mem_gib'), wholeField(t('job.gpus'), 'gpus', job, 0),
    field(t('estimate.gpu_type'), input('gpu_type', job.gpu_type), t('estimate.gpu_type_note')),
    decimalField('hours'),
    wholeField(t('estimate.count'), 'count', job, 1, t('estimate.count_note')),
    wholeField(t('estimate.margin'), 'margin', job, 0),
    suggesting(field(t('column.account'), input('account', job.account), t('estimate.account_note')), accounts));
}

/** Up to three significant digits, as one would write it in an application. */
function roundedUp(amount) {
  const step = 10 ** Math.max(Math.floor(Math.log10(amount)) - 2, 0);
  return Math.ceil(Number((amount / step).toPrecision(12))) * step;
}

function advice(charge, job) {
  const count = Number(job.count);
  const withMargin = charge.amount * (1 + job.margin / 100);
  return [
    h('div', h('p.label', t('estimate.each')), figure(format.exact(charge.each), charge.unit), h('p.note', t('estimate.each_note'))),
    facts('ledger', [
      count > 1 && [t('runs.count', {count}), format.exact(charge.amount)],
      charge.available && [t('estimate.available', {account: job.account}), format.amount(charge.available)],
      charge.left_after && [t('estimate.left_after'), h('span', {class: charge.left_after < 0 && 'bad-text'}, format.amount(charge.left_after))],
    ]),
    count > 1 && h('div', h('p.label', t('estimate.apply_for')), figure(format.amount(roundedUp(withMargin)), charge.unit),
      h('p.note', t('estimate.with_margin', {margin: format.percent(job.margin / 100)}))),
  ];
}

async function answer(job) {
  const gpus = Number(job.gpus);
  const quote = await send('POST', '/v1/quotes', {
    cluster: job.cluster, account: job.account ?? null, partition: job.partition ?? null,
    nodes: Number(job.nodes), cpus: Number(job.cpus), mem_gib: job.mem_gib,
    gpus: job.gpu_type && gpus ? {[job.gpu_type]: gpus} : gpus, limit_hours: job.hours, count: Number(job.count),
  });
  return [
    quote.charges.map((charge) => advice(charge, job)),
    quote.allowed && !quote.charges.length && figure(t('run.free')),
    !quote.allowed && notice('warn', t('estimate.refused', {count: quote.count}), ...quote.reasons.map(english)),
    quote.warnings.length > 0 && notice('plain', t('estimate.warned'), ...quote.warnings.map(english)),
  ];
}

export function estimateView({me, query}) {
  const job = {...DEFAULTS, ...query};
  return [heading(t('estimate.title'), {below: t('estimate.note')}), region(async () => {
    const [clusters, accounts, usage] = await Promise.all([getAll('/v1/clusters'), getAll('/v1/accounts'),
      getAll('/v1/usage', {group_by: 'partition', user: me.user})]);
    const partitions = new Set(usage.sort((a, b) => b.runs - a.runs).map(({partition}) => partition).filter(Boolean));
    return h('div.columns.top',
      card(t('estimate.job'), {note: t('estimate.job_note')}, jobForm(job, clusters.filter(({until}) => !until).map(({cluster}) => cluster),
        accounts.map(({account}) => account), [...partitions])),
      card(t('estimate.result'), {}, query.cluster ? h('div', {'data-target': true}, region(() => answer(job))) : empty(t('estimate.prompt'))));
  })];
}
