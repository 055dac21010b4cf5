// Finds out who is reading, and shows the view that the address names.
import {here, link, redraw} from './lib/address.js';
import {get, send} from './lib/api.js';
import {fill, h} from './lib/dom.js';
import {loadLanguage, t} from './lib/language.js';
import {forgetDrafts, thisVisit} from './lib/memory.js';
import {heading, notice} from './parts/layout.js';
import {masthead} from './parts/masthead.js';
import {loaded, problemNotice} from './parts/region.js';
import {centreView} from './views/centre.js';
import {estimateView} from './views/estimate.js';
import {homeView, myActivityView} from './views/home.js';
import {invoiceView} from './views/invoice.js';
import {projectView} from './views/project.js';
import {referenceView} from './views/reference.js';
import {runsView, runView} from './views/run.js';
import {missingView, signInView} from './views/sign_in.js';

// The old view stays this long, so that a quick answer causes no flicker.
const PATIENCE_MS = 250;

const VIEWS = [
  [/^\/$/, (context) => (context.me.user ? homeView : centreView)(context)],
  [/^\/projects\/([^/]+)(?:\/(runs|activity|branch|manage|statement|billing))?$/, projectView],
  [/^\/activity$/, (context) => (context.me.user ? myActivityView(context) : missingView())],
  [/^\/runs$/, runsView],
  [/^\/runs\/([^/]+)$/, runView],
  [/^\/invoices\/(\d+)$/, invoiceView],
  [/^\/estimate$/, estimateView],
  [/^\/centre(?:\/([^/]+)(?:\/([^/]+))?)?$/, centreView],
];

const main = document.querySelector('main');
// Tabs share a cookie, so each notifies the others of a sign-in or sign-out.
const otherTabs = new BroadcastChannel('allot-session');
let me = null;
// Who was last signed in here, unless they signed out. The drafts are theirs.
let lastReader = null;
// The address that waits for a sign-in.
let wanted = null;
let turns = 0;
let shownPath = null;
let shownVisit = null;

function decoded(name) {
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name;
  }
}

function chosenView() {
  const {path, query} = here();
  for (const [pattern, view] of VIEWS) {
    const match = path.match(pattern);
    if (match) return view({me, query}, ...match.slice(1).map(decoded));
  }
  return missingView();
}

// Gives a notice where the link did not work. The browser's earlier session, if it has one, then goes on.
async function useLoginLink() {
  const [, code] = here().path.match(/^\/login\/(.*)$/) ?? [];
  if (code === undefined) return null;
  history.replaceState(null, '', wanted ?? link('/'));
  me = null;
  try {
    await send('POST', '/v1/sessions', {code});
    otherTabs.postMessage('changed');
    return null;
  } catch (error) {
    return [400, 401].includes(error.status) ? notice('warn', t('sign_in.bad_link'), t('sign_in.bad_link_note')) : problemNotice(error);
  }
}

function readerOf(who) {
  return who && JSON.stringify([who.name, who.user, who.role]);
}

async function checkReader() {
  const who = await get('/v1/me').catch((error) => (error.status === 401 ? null : me));
  if (readerOf(who) === readerOf(me)) return;
  me = null;
  draw();
}

async function currentView() {
  const linkNotice = await useLoginLink();
  let failure;
  try {
    me ??= await get('/v1/me').then((who) => ({...who, isAdmin: who.role === 'admin', isStaff: ['admin', 'reader'].includes(who.role)}));
  } catch (error) {
    failure = error;
  }
  wanted = me ? null : location.hash || null;
  if (me && readerOf(me) !== lastReader) forgetDrafts();
  lastReader = readerOf(me) ?? lastReader;
  if (here().path === '/api') return referenceView({me, query: here().query});
  if (failure?.status === 401) return signInView(linkNotice ?? (lastReader && notice('warn', t('sign_in.ended'), t('sign_in.ended_note'))));
  if (failure) return [heading(t('problem.title')), problemNotice(failure, redraw)];
  linkNotice?.firstChild.append(h('p', t('sign_in.still', {name: me.name})));
  return [linkNotice, chosenView()];
}

// A control that changed the view keeps the focus; otherwise a screen reader starts at the new heading.
function placeFocus(wasOn) {
  const isNewPage = shownPath !== null && shownPath !== here().path;
  const same = wasOn && document.querySelector(`[data-focus="${CSS.escape(wasOn)}"]`);
  if (same) same.focus({preventScroll: true});
  else if (isNewPage) main.querySelector('h1').focus({preventScroll: true});
  if (isNewPage) scrollTo(0, 0);
  shownPath = here().path;
}

async function draw() {
  const turn = ++turns;
  main.setAttribute('aria-busy', 'true');
  if (shownVisit) shownVisit.scroll = scrollY;
  shownVisit = null;
  const page = h('div.stack', await currentView());
  await Promise.race([loaded(page), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  if (turn !== turns) return;
  const visit = thisVisit();
  const wasOn = document.activeElement.dataset.focus;
  fill(document.querySelector('.masthead'), masthead(me));
  fill(main, page);
  fill(document.querySelector('footer'), h('a', {href: link('/api')}, t('nav.api')));
  document.title = `${page.querySelector('h1').textContent} · allot`;
  placeFocus(wasOn);
  shownVisit = visit;
  await loaded(page);
  if (turn !== turns) return;
  if (wasOn && document.activeElement === document.body) placeFocus(wasOn);
  if (visit.scroll !== null) scrollTo(0, visit.scroll);
  page.querySelector('[data-target]')?.scrollIntoView({block: 'nearest'});
  main.removeAttribute('aria-busy');
}

await loadLanguage();
// The browser would scroll before the view is there.
history.scrollRestoration = 'manual';
addEventListener('hashchange', draw);
otherTabs.addEventListener('message', checkReader);
document.addEventListener('visibilitychange', () => document.hidden || checkReader());
addEventListener('signed-out', ({detail}) => {
  if (!me) return;
  if (detail?.isWanted) {
    lastReader = null;
    history.replaceState(null, '', link('/'));
  }
  otherTabs.postMessage('changed');
  me = null;
  draw();
});
draw();
