// The form of every write. Preview is a dry run. Confirm sends the same request with the preview's digest, so the server
// refuses it if the effect has changed, and with one Idempotency-Key, so sending it again cannot do it twice.
import {link, path} from '../lib/address.js';
import {exchange} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {entryLink, jobsTable} from './entry.js';
import {field, form, input} from './form.js';
import {card, english, notice} from './layout.js';
import {projectLink} from './pool.js';
import {empty, problemNotice, region} from './region.js';
import {longTable} from './table.js';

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

/** A button that leads to a form. `about` distinguishes those of a table's rows. */
export function actLink(name, query, about, label = t(`act.${name}`)) {
  return h('a.button.small', {href: link(path`/centre/${name}`, query), 'aria-label': about && t('labelled', {label, value: about})}, label);
}

/** A last column with the buttons that `acts(item)` gives, for those who may use them. */
export function actsColumn(isAllowed, acts) {
  return isAllowed ? [{label: t('manage.actions'), kind: 'number', cell: (item) => h('div.tools', acts(item))}] : [];
}

function effectsTable({effects, dry_run: isDryRun}) {
  return longTable(t('act.effects'), [
    {label: t('column.account'), kind: 'wide', cell: ({account, resource}) =>
      [isDryRun ? account : h('a', {href: projectLink(account, {resource})}, account), ' ', h('span.quiet', resource)]},
    {label: t('act.before'), kind: 'number', cell: ({before}) => format.fixed(before.remaining)},
    {label: t('act.after'), kind: 'number', cell: ({after}) => h('strong', format.fixed(after.remaining))},
  ], effects, 10, h('p.quiet', t('act.no_effects')));
}

/**
 * An act is declared with:
 * - load(query), which gives its subject: whatever the other functions need from the server;
 * - fields(subject), the form's fields, to which a reason is added (optional with `isRoutine`, for an act that moves no hours);
 * - request(values, subject), which gives {method, route, body, query, headers}, by default a POST;
 * - summary(reply, subject, body), a sentence, and optionally details(reply, subject), more of what it touches.
 */
export function actForm(name, me, act, query) {
  const slot = `allot-unanswered ${me.name} ${name}`;
  // A write is a request with the preview's headers and `summary`.
  let unanswered = JSON.parse(storage((store) => store.getItem(slot)));
  let isSending = false;
  let subject;
  const prompt = () => empty(t('act.preview_prompt'));
  const result = h('div.stack', {'aria-live': 'polite', tabindex: -1}, unanswered ? doubt() : prompt());
  const formPlace = h('div', {oninput: () => unanswered || fill(result, prompt())}, region(loadForm));

  async function loadForm() {
    subject = await act.load?.(query) ?? query;
    return form('fields', preview, act.fields(subject),
      field(t('column.reason'), input('reason', '', {required: !act.isRoutine}), t('act.reason_note')),
      h('button.primary', t('act.preview')));
  }

  function show(...content) {
    fill(result, content).focus();
  }

  // A sheet cannot be stored. It needs no key either, since loading it again changes nothing.
  function keep(write) {
    unanswered = write;
    storage((store) => (write && !(write.body instanceof Blob) ? store.setItem(slot, JSON.stringify(write)) : store.removeItem(slot)));
  }

  async function outcome(write, reply) {
    return [
      h('p', write.summary),
      reply.notices?.map(({code, detail}) => notice('warn', term('notice', code), english(detail))),
      reply.jobs?.length > 0 && jobsTable(reply),
      await write.details?.(reply),
      (reply.effects.length > 0 || !act.isRoutine) && await effectsTable(reply),
    ];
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
      h('p', unanswered.summary),
      h('p.spread', h('button', {type: 'button', onclick: forget}, t('act.forget')), confirmButton(unanswered))];
  }

  function send({method = 'POST', route, body, query: options, headers}, more) {
    return exchange(method, route, body, {query: {...options, ...more}, headers});
  }

  // The form was filled from something that has changed since.
  function reloadIfStale(error) {
    if (error.code === 'stale') fill(formPlace, region(loadForm));
  }

  // A dry run ignores the headers of an earlier preview.
  function previewOf(makeRequest) {
    const shown = subject;
    return region(async () => {
      try {
        const request = await makeRequest();
        const {content: reply, headers} = await send(request, {dry_run: true});
        const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
        const write = {...request, headers: {...request.headers, 'Allot-Preview': headers.get('Allot-Preview'), 'Idempotency-Key': key},
          summary: act.summary(reply, shown, request.body), details: (answer) => act.details?.(answer, shown)};
        return [await outcome(write, reply), h('p.spread', h('span.quiet', t('act.not_yet')), confirmButton(write))];
      } catch (error) {
        reloadIfStale(error);
        throw error;
      }
    });
  }

  // A second preview would get a second key, so the unanswered write must be resolved first.
  function preview(values) {
    if (!isSending) show(unanswered ? doubt() : previewOf(() => act.request(values, subject)));
  }

  function showDone(write, reply) {
    keep(null);
    formPlace.querySelector('form')?.reset();
    fill(formPlace, region(loadForm));
    show(notice('good', t('act.done'), me.isStaff && reply.entry && entryLink(reply.entry, t('act.see_entry', {id: String(reply.entry)}))),
      region(() => outcome(write, reply)));
  }

  function showFailure(write, error, wasInDoubt) {
    // A refusal of this attempt, such as being signed out, says nothing about an earlier one.
    const isRefused = error.code && (REFUSALS.includes(error.status) || (error.status < 500 && !wasInDoubt));
    if (isRefused) keep(null);
    if (error.status === 401) dispatchEvent(new Event('signed-out'));
    reloadIfStale(error);
    show(isRefused ? [problemNotice(error), error.code === 'preview_changed' && previewOf(() => write)] : doubt(error));
  }

  async function confirm(write) {
    const wasInDoubt = Boolean(unanswered);
    keep(write);
    isSending = true;
    show(h('p', write.summary), h('p.quiet', {role: 'status', 'aria-busy': 'true'}, t('act.sending')));
    await send(write).then(({content}) => showDone(write, content), (error) => showFailure(write, error, wasInDoubt));
    isSending = false;
  }

  return h('div.columns.top', card(t(`act.${name}_title`), {note: t(`act.${name}_note`)}, formPlace), card(t('act.result'), {}, result));
}
