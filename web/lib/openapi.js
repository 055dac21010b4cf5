// Reads an OpenAPI document, as far as allot's own needs it.

/** The document with each $ref replaced by what it names, and each allOf merged. No schema may hold itself. */
export function inlined(document, node = document) {
  if (Array.isArray(node)) return node.map((item) => inlined(document, item));
  if (node === null || typeof node !== 'object') return node;
  const {$ref, allOf, ...own} = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, inlined(document, value)]));
  if ($ref) {
    const keys = $ref.split('/').slice(1);
    // A schema's own description is kept apart from one beside the reference, which speaks of this use.
    const {description, ...target} = inlined(document, keys.reduce((parent, key) => parent[key], document));
    return {...target, ...keys[1] === 'schemas' ? {title: keys[2], about: description} : {description}, ...own};
  }
  if (!allOf) return own;
  return {type: 'object', properties: Object.assign({}, ...allOf.map(({properties}) => properties)),
    required: allOf.flatMap(({required}) => required ?? []), ...own};
}

/** Each operation, with its `method` and `path`. */
export function operations(document) {
  return Object.entries(document.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({method: method.toUpperCase(), path, parameters: [], ...operation})));
}

/** Such as "list of Pool", "Day | null" or "open | closed". */
export function typeText(schema) {
  const choices = schema.enum ?? (schema.oneOf ?? schema.anyOf)?.map(typeText);
  if (choices) return choices.join(' | ');
  if (schema.type === 'array') return `list of ${typeText(schema.items)}`;
  return schema.title ?? [schema.type].flat().join(' | ');
}

/** The schemas with fields that a value of this one is, or is a list of. */
export function objectsIn(schema) {
  return schema.properties ? [schema] : (schema.oneOf ?? schema.anyOf ?? (schema.items ? [schema.items] : [])).flatMap(objectsIn);
}

export function rolesOf({security}) {
  return security.flatMap(({token}) => token);
}

function quoted(text) {
  return `'${text.replaceAll('\'', '\'\\\'\'')}'`;
}

/**
 * A command that sends the document's examples with a token of `role`. `own` has the reader's user, account,
 * resource or cluster, which take the place of the examples of those names.
 */
export function curl(operation, role, own = {}) {
  const {method, path, parameters, requestBody, security} = operation;
  const shown = (place) => parameters.filter((one) => one.in === place && one.example !== undefined);
  // An interactive shell expands ! within double quotes.
  const inAddress = ({name, example}) => encodeURIComponent(own[name] ?? example).replaceAll('!', '%21').replaceAll('%2C', ',');
  const route = shown('path').reduce((text, one) => text.replace(`{${one.name}}`, inAddress(one)), path);
  const query = shown('query').map((one) => `${one.name}=${inAddress(one)}`).join('&');
  const [mediaType, {schema} = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const body = schema?.examples && Object.entries(schema.examples[0]).map(([name, example]) => [name, own[name] ?? example]);
  return [
    `curl ${method === 'GET' ? '' : `-X ${method} `}"$ALLOT_URL${route}${query && `?${query}`}"`,
    security.length > 0 && '-H "Authorization: Bearer $ALLOT_TOKEN"',
    role === 'portal' && rolesOf(operation).includes(role) && `-H ${quoted(`Allot-User: ${own.user ?? 'ada'}`)}`,
    ...shown('header').map(({name, example}) => `-H '${name}: ${example}'`),
    mediaType && `-H 'Content-Type: ${mediaType}'`,
    schema && (body ? `-d ${quoted(JSON.stringify(Object.fromEntries(body)))}` : '--data-binary @FILE'),
  ].filter(Boolean).join(' \\\n  ');
}
