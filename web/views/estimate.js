// What a job will cost, by the cluster's own tariff and partitions, and how many hours to apply for.
import {go, link, path} from '../lib/address.js';
import {get, getAll, send} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {thisDraft} from '../lib/memory.js';
import {field, form, input, numberInput, select, suggesting, valuesOf} from '../parts/form.js';
import {card, english, facts, figure, heading, notice} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';

// In the address, a job's GPUs are gpus and gpu_type, then gpus2 and gpu_type2, and so on.
// Each other TRES has its own name after this prefix.
const TRES = 'tres:';
const GPU_TYPE = 'gres/gpu:';
const COUNT_MAX = 1e9;
const EXAMPLE = {cpus: '32', hours: '12'};

function tresItems(list) {
  return (list ?? '').split(',').map((item) => item.split('=')).filter(([, count]) => count > 0);
}

/** [type, count] for each kind of GPU in a run or a quote's job. The type of untyped ones is ''. */
function gpusByType(total, tres) {
  const typed = tresItems(tres).filter(([name]) => name.startsWith(GPU_TYPE)).map(([name, count]) => [name.slice(GPU_TYPE.length), Number(count)]);
  const untyped = typed.reduce((left, [, count]) => left - count, Number(total ?? 0));
  return untyped > 0 ? [...typed, ['', untyped]] : typed;
}

function otherTres(tres) {
  return tresItems(tres).filter(([name]) => name !== 'gres/gpu' && !name.startsWith(GPU_TYPE));
}

function gpuSuffix(index) {
  return index ? String(index + 1) : '';
}

function gpuSuffixes(job) {
  return ['', ...Object.keys(job).map((name) => name.match(/^gpus(\d+)$/)?.[1]).filter(Boolean)];
}

/** The calculator, filled in with what a run was given. */
export function estimateLink(run) {
  const {cluster, account, partition, qos, nodes, cpus, mem_gib} = run;
  const gpus = gpusByType(run.gpus, run.tres).flatMap(([type, count], index) =>
    [[`gpus${gpuSuffix(index)}`, count], [`gpu_type${gpuSuffix(index)}`, type]]);
  const others = otherTres(run.tres).map(([name, count]) => [TRES + name, count]);
  const hours = String(Number((Math.max(run.limit_seconds ?? run.elapsed_seconds ?? 0, 1) / 3600).toFixed(6)));
  return link('/estimate', {cluster, account, partition, qos, nodes, cpus, mem_gib, hours, ...Object.fromEntries([...gpus, ...others])});
}

function wholeField(label, name, value, attributes, hint) {
  return field(label, input(name, value, {type: 'number', min: 0, max: COUNT_MAX, ...attributes}), hint);
}

/** The fields that depend on the cluster. Only Slurm's own lists are complete, so the others only suggest. */
function clusterFields(job, cluster) {
  const isPolled = Boolean(cluster.partitions_read_at);
  function nameField(label, name, value, names, blank) {
    if (!isPolled) return suggesting(field(label, input(name, value, {placeholder: blank})), names);
    return field(label, select(name, value, [blank && ['', blank], ...new Set([...names, value])].filter(Boolean)));
  }
  const usual = cluster.partitions.find(({is_default}) => is_default) ?? cluster.partitions[0];
  const hasGpus = !isPolled || job.gpus > 0 || cluster.partitions.some(({node_gpus}) => node_gpus);
  return [
    nameField(t('column.partition'), 'partition', job.partition ?? usual?.name, cluster.partitions.map(({name}) => name)),
    (cluster.qos.length > 1 || job.qos) && nameField(t('column.qos'), 'qos', job.qos, cluster.qos, t('estimate.default')),
    wholeField(t('job.nodes'), 'nodes', job.nodes ?? (isPolled ? '' : '1'), {min: 1, placeholder: isPolled && t('estimate.as_needed')}),
    wholeField(t('job.cpus'), 'cpus', job.cpus, {min: 1, required: true}),
    field(t('job.mem_gib'), numberInput('mem_gib', job.mem_gib, {placeholder: isPolled && t('estimate.default')})),
    field(t('job.hours'), numberInput('hours', job.hours, {required: true, 'data-api': 'limit_hours'})),
    hasGpus && gpuSuffixes(job).map((suffix) => [
      wholeField(t('job.gpus'), `gpus${suffix}`, job[`gpus${suffix}`], {placeholder: '0'}),
      nameField(t('estimate.gpu_type'), `gpu_type${suffix}`, job[`gpu_type${suffix}`], cluster.gpu_types, t('estimate.any'))]),
    cluster.tres.map((name) => wholeField(name, TRES + name, job[TRES + name], {placeholder: '0'})),
  ];
}

function jobForm(job, clusters, accounts) {
  const dependent = h('div', {style: {display: 'contents'}});
  function show(name, values) {
    fill(dependent, clusterFields(values, clusters.find(({cluster}) => cluster === name)));
  }
  // Another cluster has other names, but the job's size stays.
  function onchange({target}) {
    const {cpus, mem_gib, hours} = valuesOf(target.form);
    show(target.value, {cpus, mem_gib, hours});
  }
  const names = clusters.map(({cluster}) => cluster);
  const chosen = [thisDraft().get('cluster')?.value, job.cluster, names[0]].find((name) => names.includes(name));
  show(chosen, chosen === job.cluster ? job : {cpus: job.cpus, mem_gib: job.mem_gib, hours: job.hours});
  return form('fields', (values) => go(link('/estimate', values)),
    field(t('column.cluster'), select('cluster', chosen, names, {onchange})),
    dependent,
    wholeField(t('estimate.count'), 'count', job.count, {min: 1, required: true}, t('estimate.count_note')),
    wholeField(t('estimate.margin'), 'margin', job.margin, {required: true}),
    suggesting(field(t('column.account'), input('account', job.account), t('estimate.account_note')), accounts),
    h('button.primary', {'data-focus': 'estimate'}, t('estimate.submit')));
}

/** Up to three significant digits, as one would write it in an application. */
function roundedUp(amount) {
  const step = 10 ** Math.max(Math.floor(Math.log10(amount)) - 2, 0);
  return Math.ceil(Number((amount / step).toPrecision(12))) * step;
}

/** To the hundredth, as `allot quote` shows it, and never 0 for something. */
function price(amount) {
  return amount < 1 ? format.amount(amount) : format.exact(Number(amount).toFixed(2));
}

function advice(charge, job) {
  const count = Number(job.count);
  const withMargin = charge.amount * (1 + job.margin / 100);
  return [
    h('div', h('p.label', t('estimate.each')), figure(price(charge.each), charge.unit), h('p.note', t('estimate.each_note'))),
    facts('ledger', [
      count > 1 && [t('runs.count', {count}), price(charge.amount)],
      charge.available && [t('estimate.available', {account: job.account}), format.amount(charge.available)],
      charge.left_after && [t('estimate.left_after'), h('span', {class: charge.left_after < 0 && 'bad-text'}, format.amount(charge.left_after))],
    ]),
    count > 1 && h('div', h('p.label', t('estimate.apply_for')), figure(format.amount(roundedUp(withMargin)), charge.unit),
      h('p.note', t('estimate.with_margin', {margin: format.percent(job.margin / 100)}))),
  ];
}

function quoteBody(job, cluster) {
  const gpus = {};
  for (const suffix of gpuSuffixes(job)) {
    const type = job[`gpu_type${suffix}`] ?? '';
    if (job[`gpus${suffix}`] > 0) gpus[type] = (gpus[type] ?? 0) + Number(job[`gpus${suffix}`]);
  }
  const tres = cluster.tres.filter((name) => job[TRES + name]).map((name) => `${name}=${job[TRES + name]}`).join(',');
  return {cluster: job.cluster, account: job.account ?? null, partition: job.partition, qos: job.qos,
    nodes: job.nodes && Number(job.nodes), cpus: job.cpus && Number(job.cpus), mem_gib: job.mem_gib,
    gpus, tres: tres || undefined, limit_hours: job.hours, count: Number(job.count)};
}

/** What the job would be given, which can be more than it asks for. */
function allocation({job, whole_nodes}) {
  const total = tresItems(job.tres).find(([name]) => name === 'gres/gpu')?.[1];
  return [
    whole_nodes && h('p', t('estimate.whole_nodes', {count: job.nodes, cpus: job.cpus})),
    h('details', h('summary', t('estimate.given')), facts('ledger', [
      [t('column.partition'), job.partition], [t('column.qos'), job.qos],
      [t('job.nodes'), format.exact(job.nodes)], [t('job.cpus'), format.exact(job.cpus)], [t('job.mem_gib'), format.amount(job.mem_gib)],
      ...gpusByType(total, job.tres).map(([type, count]) => [`${t('job.gpus')} ${type}`, format.exact(count)]),
      ...otherTres(job.tres).map(([name, count]) => [name, format.exact(count)]),
    ])),
  ];
}

async function answer(job, cluster) {
  const quote = await send('POST', '/v1/quotes', quoteBody(job, cluster));
  // Where only a TRES is charged, a job that names none would look free.
  const unasked = cluster.tres.filter((name) => !job[TRES + name]).join(', ');
  return [
    quote.charges.map((charge) => advice(charge, job)),
    quote.allowed && !quote.charges.length && (unasked ? notice('warn', t('estimate.unasked', {names: unasked})) : figure(t('run.free'))),
    !quote.allowed && notice('warn', t('estimate.refused', {count: quote.count}), ...quote.reasons.map(english)),
    quote.warnings.length > 0 && notice('plain', t('estimate.warned'), ...quote.warnings.map(english)),
    allocation(quote),
  ];
}

export function estimateView({query}) {
  const job = {count: '1', margin: '20', ...query.cluster ? {} : EXAMPLE, ...query};
  return [heading(t('estimate.title'), {below: t('estimate.note')}), region(async () => {
    const [listed, accounts] = await Promise.all([getAll('/v1/clusters'), getAll('/v1/accounts')]);
    const today = new Date().toISOString().slice(0, 10);
    const offered = listed.filter(({cluster, is_configured, until}) => is_configured && (cluster === job.cluster || !(until < today)));
    const clusters = await Promise.all(offered.map(({cluster}) => get(path`/v1/clusters/${cluster}`)));
    if (!clusters.length) return empty(t('estimate.no_cluster'));
    const asked = clusters.find(({cluster}) => cluster === job.cluster);
    return h('div.columns.top',
      card(t('estimate.job'), {note: t('estimate.job_note')}, jobForm(job, clusters, accounts.map(({account}) => account))),
      card(t('estimate.result'), {}, asked ? h('div', {'data-target': true}, region(() => answer(job, asked))) : empty(t('estimate.prompt'))));
  })];
}
