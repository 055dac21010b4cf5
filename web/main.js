// Finds out who is reading, and shows the view that the address names.
import {here, link, redraw} from './lib/address.js';
import {get, send} from './lib/api.js';
import {fill, h} from './lib/dom.js';
import {loadLanguage, t} from './lib/language.js';
import {heading, notice} from './parts/layout.js';
import {masthead} from './parts/masthead.js';
import {loaded, problemNotice} from './parts/region.js';
import {centreView} from './views/centre.js';
import {estimateView} from './views/estimate.js';
import {homeView} from './views/home.js';
import {projectView} from './views/project.js';
import {referenceView} from './views/reference.js';
import {runsView, runView} from './views/run.js';
import {missingView, signInView} from './views/sign_in.js';

// The old view stays this long, so that a quick answer causes no flicker.
const PATIENCE_MS = 250;

const VIEWS = [
  [/^\/$/, (context) => (context.me.user ? homeView : centreView)(context)],
  [/^\/projects\/([^/]+)(?:\/(runs|statement))?$/, projectView],
  [/^\/runs$/, runsView],
  [/^\/runs\/([^/]+)$/, runView],
  [/^\/estimate$/, estimateView],
  [/^\/centre(?:\/(held|journal|grant|transfer|refund))?$/, centreView],
];

const main = document.querySelector('main');
let me = null;
let turns = 0;
let shownPath = null;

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
  history.replaceState(null, '', link('/'));
  me = null;
  try {
    await send('POST', '/v1/sessions', {code});
    return null;
  } catch (error) {
    return [400, 401].includes(error.status) ? notice('warn', t('sign_in.bad_link'), t('sign_in.bad_link_note')) : problemNotice(error);
  }
}

async function currentView() {
  const linkNotice = await useLoginLink();
  let failure;
  try {
    me ??= await get('/v1/me').then((who) => ({...who, isStaff: ['admin', 'reader'].includes(who.role)}));
  } catch (error) {
    failure = error;
  }
  if (here().path === '/api') return referenceView(here());
  if (failure?.status === 401) return signInView(linkNotice);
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
  const page = h('div.stack', await currentView());
  await Promise.race([loaded(page), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  if (turn !== turns) return;
  const wasOn = document.activeElement.dataset.focus;
  fill(document.querySelector('.masthead'), masthead(me));
  fill(main, page);
  fill(document.querySelector('footer'), h('a', {href: link('/api')}, t('nav.api')));
  document.title = `${page.querySelector('h1').textContent} · allot`;
  placeFocus(wasOn);
  await loaded(page);
  if (turn !== turns) return;
  if (wasOn && document.activeElement === document.body) placeFocus(wasOn);
  page.querySelector('[data-target]')?.scrollIntoView({block: 'nearest'});
  main.removeAttribute('aria-busy');
}

await loadLanguage();
addEventListener('hashchange', draw);
addEventListener('signed-out', () => {
  if (!me) return;
  me = null;
  draw();
});
draw();
