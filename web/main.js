// Finds out who is reading, and shows the view that the address names.
import {here, link, redraw} from './lib/address.js';
import {get, Problem, send} from './lib/api.js';
import {fill, h} from './lib/dom.js';
import {loadLanguage, t} from './lib/language.js';
import {heading} from './parts/layout.js';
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

async function useLoginLink() {
  const [, code] = here().path.match(/^\/login\/(.*)$/) ?? [];
  if (code === undefined) return;
  history.replaceState(null, '', link('/'));
  me = null;
  await send('POST', '/v1/sessions', {code}).catch((error) => {
    throw error.status >= 400 && error.status < 500 ? new Problem(401, {code: 'bad_link'}) : error;
  });
}

async function currentView() {
  let trouble;
  try {
    await useLoginLink();
    me ??= await get('/v1/me').then((who) => ({...who, isStaff: ['admin', 'reader'].includes(who.role)}));
  } catch (error) {
    trouble = error;
  }
  if (here().path === '/api') return referenceView(here());
  if (!trouble) return chosenView();
  if (trouble.status === 401) return signInView(trouble.code === 'bad_link');
  return [heading(t('problem.title')), problemNotice(trouble, redraw)];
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
