// The form of every write. Preview is a dry run. Confirm sends the same request with the preview's digest, so the server
// refuses it if the effect has changed, and with one Idempotency-Key, so sending it again cannot do it twice.
import {link, path} from '../lib/address.js';
import {exchange} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {field, form, input} from './form.js';
import {badge, card, english, notice} from './layout.js';
import {projectLink} from './pool.js';
import {empty, problemNotice, region} from './region.js';
import {runColumns} from './runs.js';
import {table} from './table.js';

// Only these answers say that the write was tried and not done. Any other failure leaves that open.
const REFUSALS = [400, 404, 409, 412];

// A write that was confirmed and never answered is kept through a reload, unless the browser refuses storage.
function storage(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}

function jobsTable({jobs, runs, dry_run: isDryRun}) {
  const job = (run) => [isDryRun ? run.job : h('a', {href: link(path`/runs/${run.id}`)}, run.job), ' ',
    run.held && badge('warn', t('run.held')), ' ', h('bdi.quiet', run.name)];
  return [
    table(t('act.jobs'), [{label: t('column.job'), kind: 'wide', cell: job},
      {label: t('column.account'), kind: 'wide', cell: ({account, user}) => [account, ' ', h('span.quiet', user)]},
      ...runColumns('ended')], jobs),
    runs > jobs.length && h('p.quiet', t('act.more_runs', {count: runs - jobs.length})),
  ];
}

function effectsTable({effects, dry_run: isDryRun}) {
  if (!effects.length) return h('p.quiet', t('act.no_effects'));
  return table(t('act.effects'), [
    {label: t('column.account'), kind: 'wide', cell: ({account, resource}) =>
      [isDryRun ? account : h('a', {href: projectLink(account, {resource})}, account), ' ', h('span.quiet', resource)]},
    {label: t('act.before'), kind: 'number', cell: ({before}) => format.fixed(before.remaining)},
    {label: t('act.after'), kind: 'number', cell: ({after}) => h('strong', format.fixed(after.remaining))},
  ], effects);
}

function outcome(act, reply) {
  return [
    h('p', act.summary(reply)),
    reply.notices?.map(({code, detail}) => notice('warn', term('notice', code), english(detail))),
    reply.jobs && jobsTable(reply),
    effectsTable(reply),
  ];
}

/** `act` has request(values), which gives [route, body] to POST, and summary(reply), which gives a sentence. */
export function actForm(name, me, act, fields) {
  const slot = `allot-unanswered ${me.name} ${name}`;
  // A write is {route, body, headers, reply}, where the reply is the preview's.
  let unanswered = JSON.parse(storage((store) => store.getItem(slot)));
  let isSending = false;
  const prompt = () => empty(t('act.preview_prompt'));
  const result = h('div.stack', {'aria-live': 'polite', tabindex: -1}, unanswered ? doubt() : prompt());
  const element = form('fields', preview, fields,
    field(t('column.reason'), input('reason', '', {required: true}), t('act.reason_note')), h('button.primary', t('act.preview')));
  element.addEventListener('input', () => unanswered || fill(result, prompt()));

  function show(...content) {
    fill(result, content).focus();
  }

  function keep(write) {
    unanswered = write;
    storage((store) => (write ? store.setItem(slot, JSON.stringify(write)) : store.removeItem(slot)));
  }

  function confirmButton(write) {
    return h('button.primary', {type: 'button', onclick: () => confirm(write)}, t('act.confirm'));
  }

  function doubt(error) {
    function forget() {
      keep(null);
      show(prompt());
    }
    return [notice('warn', t('act.unknown'), t('act.unknown_note'), error?.detail && english(error.detail)),
      outcome(act, unanswered.reply),
      h('p.spread', h('button', {type: 'button', onclick: forget}, t('act.forget')), confirmButton(unanswered))];
  }

  async function previewed(route, body) {
    const {content: reply, headers} = await exchange('POST', route, body, {query: {dry_run: true}});
    const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
    const write = {route, body, reply, headers: {'Allot-Preview': headers.get('Allot-Preview'), 'Idempotency-Key': key}};
    return [outcome(act, reply), h('p.spread', h('span.quiet', t('act.not_yet')), confirmButton(write))];
  }

  // A second preview would get a second key, so the unanswered write must be settled first.
  function preview(values) {
    if (isSending) return;
    show(unanswered ? doubt() : region(() => previewed(...act.request(values))));
  }

  async function confirm(write) {
    const wasInDoubt = Boolean(unanswered);
    keep(write);
    isSending = true;
    show(outcome(act, write.reply), h('p.quiet', {role: 'status', 'aria-busy': 'true'}, t('act.sending')));
    try {
      const {content: reply} = await exchange('POST', write.route, write.body, {headers: write.headers});
      keep(null);
      element.reset();
      show(notice('good', t('act.done'), h('a', {href: link('/centre/journal')}, t('act.see_entry', {id: String(reply.entry)}))),
        outcome(act, reply));
    } catch (error) {
      // Being signed out, say, refuses this attempt, but tells nothing of an earlier one.
      const isRefused = error.code && (REFUSALS.includes(error.status) || (error.status < 500 && !wasInDoubt));
      if (isRefused) keep(null);
      if (error.status === 401) dispatchEvent(new Event('signed-out'));
      show(isRefused
        ? [problemNotice(error), error.code === 'preview_changed' && region(() => previewed(write.route, write.body))]
        : doubt(error));
    }
    isSending = false;
  }

  return h('div.columns.top', card(t(`act.${name}_title`), {note: t(`act.${name}_note`)}, element), card(t('act.result'), {}, result));
}
