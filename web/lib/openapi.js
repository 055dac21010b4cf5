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

/** A command that sends the document's examples. */
export function curl({method, path, parameters, requestBody, security}) {
  const shown = (place) => parameters.filter((one) => one.in === place && one.example !== undefined);
  const route = shown('path').reduce((text, {name, example}) => text.replace(`{${name}}`, example), path);
  const query = shown('query').map(({name, example}) => `${name}=${encodeURI(example)}`).join('&');
  const [mediaType, {schema} = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  return [
    `curl ${method === 'GET' ? '' : `-X ${method} `}"$ALLOT_URL${route}${query && `?${query}`}"`,
    security.length > 0 && '-H "Authorization: Bearer $ALLOT_TOKEN"',
    ...shown('header').map(({name, example}) => `-H '${name}: ${example}'`),
    mediaType && `-H 'Content-Type: ${mediaType}'`,
    schema && (schema.examples ? `-d '${JSON.stringify(schema.examples[0])}'` : '--data-binary @FILE'),
  ].filter(Boolean).join(' \\\n  ');
}
