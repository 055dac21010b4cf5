// The fields that several forms have.
import {get, getAll} from '../lib/api.js';
import {t} from '../lib/language.js';
import {field, input, suggesting} from '../parts/form.js';

export const required = {required: true};

/** The address's query, with the ledger's `today` and the `names` that a form suggests. */
export async function withNames(query) {
  const [{today, role}, accounts, clusters] = await Promise.all([get('/v1/me'), getAll('/v1/accounts'), getAll('/v1/clusters')]);
  return {...query, today, isAdmin: role === 'admin', names: {accounts: accounts.map(({account}) => account), clusters: clusters.map(({cluster}) => cluster),
    resources: [...new Set(clusters.flatMap(({resources}) => resources))]}};
}

export function accountField(label, name, value, names, attributes = required) {
  return suggesting(field(label, input(name, value, attributes)), names.accounts);
}

export function resourceField({resource, names}) {
  return suggesting(field(t('column.resource'), input('resource', resource ?? names.resources[0], required)), names.resources);
}

/** What the address has already chosen. */
export function shownField(label, ...parts) {
  return field(label, input('', parts.filter(Boolean).join(' · '), {readonly: true}));
}

export function ifMatch({revision}) {
  return {'If-Match': `"${revision}"`};
}
