// The public API, relative to the page. The browser's cookie, or a sign-on proxy, says who is asking.
import {queryText} from './address.js';

const PAGE_ITEMS_MAX = 10000;
const READ_TIMEOUT_MS = 20_000;
const WRITE_TIMEOUT_MS = 120_000;

/** An RFC 9457 problem. Its status is 0 where allotd did not answer. */
export class Problem extends Error {
  constructor(status, {code, detail} = {}) {
    super(detail);
    Object.assign(this, {status, code, detail});
  }
}

/** Gives {content, headers}, where `read` makes the content of a good reply. */
async function call(route, query, options = {}, read = (reply) => reply.json()) {
  const waiting = new AbortController();
  const timer = setTimeout(() => waiting.abort(), options.method ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS);
  const reply = await fetch(`.${route}${queryText(query)}`, {...options, signal: waiting.signal}).catch(() => null);
  // A file takes as long as its size needs.
  if (query.format === 'csv') clearTimeout(timer);
  // A proxy's error page is no JSON.
  const content = await (reply?.ok ? read(reply) : reply?.json())?.catch(() => undefined);
  clearTimeout(timer);
  if (reply?.ok && content) return {content, headers: reply.headers};
  throw new Problem(reply && !reply.ok ? reply.status : 0, content);
}

export async function get(route, query = {}) {
  return (await call(route, query)).content;
}

/** Every item of a list, from all its pages. */
export async function getAll(route, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(route, {...query, limit: PAGE_ITEMS_MAX, cursor});
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** Gives the reply's {content, headers}. `body` is an object, or a sheet as a Blob. */
export function exchange(method, route, body, {query = {}, headers = {}} = {}) {
  const isSheet = body instanceof Blob;
  return call(route, query, {
    method,
    headers: {'Allot-Request': '1', 'Content-Type': isSheet ? 'text/csv' : 'application/json', ...headers},
    body: isSheet ? body : JSON.stringify(body),
  });
}

export async function send(method, route, body) {
  return (await exchange(method, route, body)).content;
}

export function csvAddress(route, query = {}) {
  return `.${route}${queryText({...query, format: 'csv'})}`;
}

export async function getCsv(route, query = {}) {
  return (await call(route, {...query, format: 'csv'}, {}, (reply) => reply.blob())).content;
}
