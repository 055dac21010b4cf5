// What a view keeps when it is drawn again: after Back, a change of language or tab, or a new sign-in.

const visits = new Map();
const drafts = new Map();

/** Of this entry of the browser's history: `scroll`, and in `rows` how many each table has loaded. */
export function thisVisit() {
  if (!visits.has(history.state)) {
    history.replaceState(Math.random(), '');
    visits.set(history.state, {scroll: null, rows: new Map()});
  }
  return visits.get(history.state);
}

/** What was typed at this address and not sent yet, by the control's name. */
export function thisDraft() {
  if (!drafts.has(location.hash)) drafts.set(location.hash, new Map());
  return drafts.get(location.hash);
}

export function forgetDrafts() {
  drafts.clear();
}
