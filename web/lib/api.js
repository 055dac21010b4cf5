// The public API, relative to the page. The browser's cookie, or a sign-on proxy, says who is asking.
import {queryText} from './address.js';

const PAGE_ITEMS_MAX = 10000;

/** An RFC 9457 problem. Its status is 0 where allotd did not answer. */
export class Problem extends Error {
  constructor(status, {code, detail} = {}) {
    super(detail);
    Object.assign(this, {status, code, detail});
  }
}

async function call(route, query, options) {
  const reply = await fetch(`.${route}${queryText(query)}`, options).catch(() => null);
  if (!reply) throw new Problem(0);
  // A proxy's error page is no JSON.
  const content = await reply.json().catch(() => undefined);
  if (!reply.ok || !content) throw new Problem(reply.ok ? 0 : reply.status, content);
  return {content, headers: reply.headers};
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

/** Gives the reply's {content, headers}. */
export function exchange(method, route, body, {query = {}, headers = {}} = {}) {
  return call(route, query, {
    method,
    headers: {'Allot-Request': '1', 'Content-Type': 'application/json', ...headers},
    body: JSON.stringify(body),
  });
}

export async function send(method, route, body) {
  return (await exchange(method, route, body)).content;
}

export function csvAddress(route, query = {}) {
  return `.${route}${queryText({...query, format: 'csv'})}`;
}
