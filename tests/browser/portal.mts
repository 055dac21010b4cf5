// What a portal does, through a client generated from openapi.json. tests/e2e/test_client.py compiles and runs it.
import createClient from 'openapi-fetch';
import type {components, paths} from './allot.js';

type Schemas = components['schemas'];

function connect(baseUrl: string, token: string, headers = {}) {
  return createClient<paths, 'application/json' | 'application/problem+json'>(
    {baseUrl, headers: {Authorization: `Bearer ${token}`, ...headers}});
}

function data<T>(reply: {data?: T, error?: Schemas['Problem']}): T {
  if (!reply.data) throw new Error(reply.error?.detail);
  return reply.data;
}

export async function userPage(url: string, token: string, user: string) {
  const allot = connect(url, token, {'Allot-User': user});
  const pools = data(await allot.GET('/v1/users/{user}/pools', {params: {path: {user}}})).items;
  const {account} = pools[0];
  const runs: Schemas['Run'][] = [];
  let cursor: string | undefined;
  do {
    const page = data(await allot.GET('/v1/runs', {params: {query: {account, limit: 2, cursor}}}));
    runs.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  const {explanation} = data(await allot.GET('/v1/runs/{id}', {params: {path: {id: runs[0].id}}}));
  const usage = data(await allot.GET('/v1/usage', {params: {query: {account, group_by: ['user', 'month']}}})).items;
  const quote = data(await allot.POST('/v1/quotes',
    {body: {cluster: 'rig', account, partition: 'shared', nodes: 1, cpus: 4, mem_gib: 8, limit_hours: '2.5'}}));
  const {error} = await allot.GET('/v1/accounts/{account}/pools', {params: {path: {account: 'r&d/not theirs'}}});
  return {
    left: pools.map(({resource, remaining}) => `${remaining} ${resource}`),
    jobs: runs.map(({job}) => job),
    cpus: explanation.charges[0].values['cpus'],
    usage: usage.map((item) => `${item.user} ${item.month} ${item.amount}`),
    leftAfterQuote: quote.charges[0].left_after,
    refusal: error?.code,
  };
}

export async function award(url: string, token: string, account: string) {
  const allot = connect(url, token);
  const grant = (dry_run: boolean) => allot.POST('/v1/accounts/{account}/pools/{resource}/grants', {
    params: {path: {account, resource: 'cpu'}, query: {dry_run}, header: {'Idempotency-Key': 'award 1'}},
    body: {amount: '100', starts: '2026-01-01', ends: null, reason: 'award'},
  });
  const [preview, made, again] = [await grant(true), await grant(false), await grant(false)];
  const amend = (amount: string) => allot.PATCH('/v1/grants/{id}', {
    params: {path: {id: data(made).id}, header: {'If-Match': made.response.headers.get('ETag')!}},
    body: {amount, reason: 'top-up'},
  });
  const [amended, late] = [await amend('200'), await amend('300')];
  return {
    left: [preview, made, again, amended].map((reply) => data(reply).effects[0].after.remaining),
    replayed: again.response.headers.get('Idempotent-Replayed'),
    refusal: late.error?.code,
  };
}

export async function uploadAndReprice(url: string, token: string, records: string) {
  const allot = connect(url, token);
  const {charged} = data(await allot.POST('/v1/clusters/{cluster}/runs', {params: {path: {cluster: 'rig'}},
    body: records, bodySerializer: (body) => body, headers: {'Content-Type': 'application/octet-stream'}}));
  const started = data(await allot.POST('/v1/repricings', {body: {cluster: 'rig', from: '2026-01-01',
    tariff: 'resource cpu "hours" charge cpu = 2 * cpus * hours', reason: 'new rates'}}));
  if (!('id' in started)) throw new Error('only a dry run has no task');
  let task: Schemas['Task'] = started;
  while (task.state === 'queued' || task.state === 'running') {
    await new Promise((resolve) => setTimeout(resolve, 50));
    task = data(await allot.GET('/v1/tasks/{id}', {params: {path: {id: task.id}}}));
  }
  return {charged, state: task.state, repriced: task.result && 'skipped' in task.result && task.result.changed};
}

// The types must also refuse what the API would.
export function mistakes(allot: ReturnType<typeof connect>) {
  // @ts-expect-error: no such parameter
  allot.GET('/v1/runs', {params: {query: {acount: 'physics'}}});
  // @ts-expect-error: no If-Match
  allot.PATCH('/v1/grants/{id}', {params: {path: {id: 1}}, body: {reason: 'top-up'}});
}
