// Parts of a page that refresh themselves while jobs run.
import {fill, h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {loaded, problemNotice, region} from './region.js';

const REFRESH_MS = 15_000;
const FOCUSABLE = 'a, button, summary, [tabindex]';

const makers = new WeakMap();
let isRefreshing = false;

/** A region that is made again while the page shows running or waiting jobs. It may hold no form. */
export function liveRegion(make) {
  const element = region(make);
  element.classList.add('live');
  makers.set(element, make);
  return element;
}

/** The region that lists those jobs. It is always made again, since new ones may come. */
export function jobsRegion(make) {
  const element = liveRegion(make);
  element.classList.add('open-jobs');
  return element;
}

function identity(control) {
  return `${control.tagName} ${control.getAttribute('href') ?? control.ariaLabel ?? control.textContent}`;
}

function replace(element, fresh) {
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  const offsets = [...element.querySelectorAll('.table')].map((table) => table.scrollLeft);
  const opened = [...element.querySelectorAll('details')].map((details) => details.open);
  const top = scrollY;
  fill(element, [...fresh.childNodes]);
  element.querySelectorAll('details').forEach((details, index) => details.toggleAttribute('open', Boolean(opened[index])));
  element.querySelectorAll('.table').forEach((table, index) => table.scrollTo(offsets[index] ?? 0, 0));
  scrollTo(scrollX, top);
  if (!focused) return;
  const controls = [...element.querySelectorAll(FOCUSABLE)];
  // A job that has ended takes its link with it.
  const next = controls.find((control) => identity(control) === focused) ?? controls[0] ?? document.querySelector('h1');
  next.focus({preventScroll: true});
}

function isInUse(element) {
  const selection = getSelection();
  return element.matches('[aria-busy], :has([aria-busy])') || (!selection.isCollapsed && selection.containsNode(element, true));
}

async function refresh(element) {
  if (isInUse(element)) return;
  try {
    const fresh = h('div', await makers.get(element)());
    await loaded(fresh);
    if (element.isConnected && !isInUse(element) && fresh.innerHTML !== element.innerHTML) replace(element, fresh);
  } catch (error) {
    if (error.status === 401) fill(element, problemNotice(error));
    else if (element.hasChildNodes() && !element.querySelector('.outdated')) {
      element.append(h('p.note.outdated', {role: 'status'}, t('open.outdated')));
    }
  }
}

// Open jobs go first, so that one which leaves that list is already in the others.
async function refreshPage() {
  if (document.hidden || isRefreshing) return;
  isRefreshing = true;
  const hadJobs = document.querySelector('.open-jobs:not(:empty)');
  await Promise.all([...document.querySelectorAll('.open-jobs')].map(refresh));
  if (hadJobs || document.querySelector('.open-jobs:not(:empty)')) {
    await Promise.all([...document.querySelectorAll('.live:not(.open-jobs)')].map(refresh));
  }
  isRefreshing = false;
}

setInterval(refreshPage, REFRESH_MS);
document.addEventListener('visibilitychange', refreshPage);
