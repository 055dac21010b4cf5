// A view's address is the part after #, so that it works under any path prefix: #/projects/physics/runs?search=relax
import {thisDraft} from './memory.js';

export function queryText(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? '') !== '')).toString();
  return text && `?${text}`;
}

/** A tag for templates: path`/projects/${name}` escapes the name. */
export function path(literals, ...names) {
  return String.raw(literals, ...names.map(encodeURIComponent));
}

export function link(to, query = {}) {
  return `#${to}${queryText(query)}`;
}

export function here() {
  const [, at, query] = location.hash.match(/^#?([^?]*)(.*)$/);
  return {path: at || '/', query: Object.fromEntries(new URLSearchParams(query))};
}

/** This view, with some of its query changed. */
export function linkWith(changes) {
  return link(here().path, {...here().query, ...changes});
}

export function redraw() {
  dispatchEvent(new Event('hashchange'));
}

/** For a form whose values are in `address`, and so are no longer a draft. */
export function go(address) {
  thisDraft().clear();
  if (address === location.hash) redraw();
  else location.hash = address;
}
