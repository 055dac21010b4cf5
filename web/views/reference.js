// The API's reference, drawn from /v1/openapi.json, and like it in English. Anyone may read it.
import {linkWith} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {curl, inlined, objectsIn, operations, rolesOf, typeText} from '../lib/openapi.js';
import {badge, card, heading, links} from '../parts/layout.js';
import {region} from '../parts/region.js';

// These are explained once, at the top.
const VALUES = ['Amount', 'AmountInput', 'Day', 'Instant'];
const ROLES = ['portal', 'user', 'reader', 'admin', 'ingest'];

/** Of Markdown, the descriptions use only paragraphs and `code`. */
function prose(text) {
  return text?.split('\n\n').map((paragraph) => h('p', paragraph.split('`').map((part, index) => (index % 2 ? h('code', part) : part))));
}

/** `mark` is what to say of a field that must be sent, or that may be absent from a reply. */
function fieldList(fields, mark) {
  return h('ul.api-fields', fields.map(({name, schema, description, required}) => h('li',
    h('div', h('code', name), ' ', h('span.quiet', mark(required))),
    h('div', h('p.quiet', typeText(schema)), prose(description)),
    objectsIn(schema).map((inner) => h('details', {open: name === 'items'},
      h('summary', `Fields of ${inner.title ?? name}`), members(inner, mark))))));
}

function members({properties = {}, required = []}, mark) {
  return fieldList(Object.entries(properties).map(([name, schema]) => ({name, schema, required: required.includes(name),
    description: schema.description ?? (VALUES.includes(schema.title) ? null : schema.about)})), mark);
}

const inRequest = (required) => required && 'required';
const inReply = (required) => !required && 'optional';

function contents(content, mark) {
  const {'application/json': json, ...others} = content;
  const names = Object.keys(others).join(', ');
  return [json && members(json.schema, mark), names && h('p.quiet', json ? `Or ${names}.` : names)];
}

function callers(operation) {
  const roles = rolesOf(operation);
  if (!roles.length) return 'Needs no token.';
  const managers = operation['x-managers'] ? ' A user must be a manager, and managers_can_edit must be on.' : '';
  return `Roles: ${roles.join(', ')}.${managers}${operation['x-whole-centre'] ? ' Not with a token that is limited to some accounts.' : ''}`;
}

function outcome([status, {description, headers, content}]) {
  if (status[0] === '2') {
    return [h('h3', `Reply: ${status}`), prose(description), headers && h('p.quiet', `Headers: ${Object.keys(headers).join(', ')}`),
      contents(content, inReply)];
  }
  return !status.endsWith('XX') && [h('h3', `Refusal: ${status}`), prose(description)];
}

/** The names that a person's examples must have, since they may see no others. */
async function ownNames(me) {
  if (!me?.user || me.isStaff) return {};
  const [pools, clusters] = await Promise.all([get('/v1/pools', {limit: 1}), get('/v1/clusters')]);
  const {account, resource} = pools.items[0] ?? {};
  return {user: me.user, account, resource, cluster: clusters.items.find(({is_configured}) => is_configured)?.cluster};
}

function example(operation, role, own) {
  const roles = rolesOf(operation);
  return roles.length && !roles.includes(role) ? h('p.quiet', `The role ${role} cannot do this. Choose another at the top for an example.`) : h('pre', curl(operation, role, own));
}

function route(operation, chosen, role, own) {
  const {operationId, method, path, summary, description, parameters, requestBody, responses} = operation;
  const isChosen = operationId === chosen;
  const bookmark = () => history.replaceState(null, '', linkWith({route: operationId}));
  return h('details.route', {open: isChosen, 'data-target': isChosen},
    h('summary', {onclick: bookmark}, badge(method === 'GET' ? 'good' : 'warn', method), ' ', h('code', path), ' ', h('span.quiet', summary)),
    h('div', prose(description), h('p', callers(operation)), example(operation, role, own),
      parameters.length > 0 && [h('h3', 'Parameters'), fieldList(parameters.map((one) =>
        ({...one, description: one.in === 'header' ? `A header. ${one.description}` : one.description})), inRequest)],
      requestBody && [h('h3', 'Body'), contents(requestBody.content, inRequest)],
      Object.entries(responses).map(outcome)));
}

export function referenceView({me, query}) {
  const role = [query.role, me?.role, 'portal'].find((name) => ROLES.includes(name));
  const download = h('a.button.small', {href: 'v1/openapi.json'}, 'openapi.json');
  return [heading(t('nav.api'), {beside: download}), region(async () => {
    const [document, own] = await Promise.all([get('/v1/openapi.json').then((raw) => inlined(raw)), ownNames(me)]);
    const {schemas} = document.components;
    const routes = operations(document);
    return h('div.stack.reference', {lang: 'en'},
      card(`Version ${document.info.version}`, {}, prose(document.info.description),
        fieldList(VALUES.map((name) => ({name, schema: schemas[name], description: schemas[name].description})), inRequest),
        h('h3', 'Examples for the role'),
        links('segments', 'Role', ROLES.map((name) => ({label: name, href: linkWith({role: name}), isCurrent: name === role}))),
        h('pre', `ALLOT_URL=${new URL('.', location).href.slice(0, -1)}\nALLOT_TOKEN=...  # from: allot token create NAME --role ${role}${{user: ' --user USER', ingest: ' --cluster CLUSTER'}[role] ?? ''}`)),
      document.tags.map(({name, description}) => card(name, {note: description},
        h('div', routes.filter(({tags}) => tags.includes(name)).map((operation) => route(operation, query.route, role, own))))),
      card('Errors', {note: 'Any route may answer 4XX or 5XX with these fields.'}, members(schemas.Problem, inReply)));
  })];
}
