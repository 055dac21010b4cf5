// Parts of a page that wait for the API. Each shows its own loading, empty and error state.
import {Problem} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {t, term} from '../lib/language.js';
import {withLabels} from './form.js';

const PROBLEMS = {0: 'problem.unreachable', 401: 'problem.signed_out', 403: 'problem.forbidden', 404: 'problem.missing',
  502: 'problem.unreachable', 503: 'problem.unavailable', 504: 'problem.unreachable'};

export function empty(title, ...advice) {
  return h('div.empty', h('p.empty-title', title), advice.map((line) => h('p', line)));
}

// Amounts are cut, not rounded, so that "only 4.99 is left" never names more than there is.
function readable({status, detail}) {
  if (status === 400) return withLabels(detail);
  return detail.replace(/"[^"]*"|(?<![\w.])([1-9]\d*\.\d\d)\d+(?!\w|\.\d)/g, (text, shorter) => shorter ?? text);
}

export function problemNotice(error, retry) {
  if (!(error instanceof Problem)) reportError(error);
  if (error.status === 401) dispatchEvent(new Event('signed-out'));
  const isRefusal = error.status >= 400 && error.status < 500;
  const general = t(PROBLEMS[error.status] ?? (isRefusal ? 'problem.refused' : 'problem.failed'));
  return h('div.notice.bad', {role: 'alert'},
    h('div',
      h('p.notice-title', error.advice ?? term('refusal', error.code, general)),
      error.detail && h('p.lines', {lang: 'en'}, readable(error))),
    retry && !isRefusal && h('button', {type: 'button', onclick: retry}, t('problem.retry')));
}

/** An element that comes to hold what the async function `make` gives. It is aria-busy until then. */
export function region(make) {
  const element = h('div.region');
  async function load() {
    element.setAttribute('aria-busy', 'true');
    fill(element, h('div.loading', {role: 'status'}, h('span.unseen', t('loading'))));
    try {
      fill(element, await make());
    } catch (error) {
      fill(element, problemNotice(error, load));
    }
    element.removeAttribute('aria-busy');
  }
  load();
  return element;
}

/** Resolves once nothing in `element` is loading. */
export function loaded(element) {
  return new Promise((resolve) => {
    const observer = new MutationObserver(check);
    function check() {
      if (element.querySelector('[aria-busy]')) return;
      observer.disconnect();
      resolve();
    }
    observer.observe(element, {subtree: true, childList: true, attributeFilter: ['aria-busy']});
    check();
  });
}
