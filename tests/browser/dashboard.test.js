// tests/e2e/test_dashboard.py starts an allotd, puts in the figures that are expected here, and runs this.
import assert from 'node:assert/strict';
import {readFile} from 'node:fs/promises';
import {base, drawn, signInLink, visit} from './reader.js';
import {as, checkAccessible, PHONE, press, remaining, scene, shows, submit} from './steps.js';

const {tokens, proxyHeaders, markup, markupJob, oddAccount, runs, today, runsOutOn} = scene;
const physics = '.pool:has-text("physics"):has-text("core-equivalent")';
const dayIn = (locale, day) => new Date(day).toLocaleDateString(locale, {dateStyle: 'medium', timeZone: 'UTC'});

as('ada', 'the first page says what is left, when it runs out, who used it and what jobs cost', {}, async (page) => {
  assert.equal(page.url(), `${base}#/`);
  await shows(page, physics, 'Left 6,000 of 10,000', `Runs out ${dayIn('en-GB', runsOutOn)}`, 'ada 75%', 'bo 25%',
    'Will run short', '1 job is not charged yet');
  await shows(page, '.pool', 'Overdrawn by 20 beyond 100', 'This project is suspended');
  await page.locator('tr', {hasText: markup}).getByRole('link').click();
  await drawn(page);
  await shows(page, 'main', markup, '100 core-equivalent hours', 'max(10, 80 / 4) * 5 = 100', '5h used, of 20h asked for');
  assert.equal(await page.locator('main img, main b').count(), 0);
  await visit(page, `/runs/${runs.held}`);
  await shows(page, 'main', 'not charged yet', 'no line of the tariff matches');
  await visit(page, `/runs/${runs.free}`);
  await shows(page, 'main', 'Free', 'free when state == "NODE_FAIL"');
});

as('ada', 'a project has a burn-down, and usage over any range', {}, async (page) => {
  await page.locator(physics).getByRole('link', {name: 'physics'}).click();
  await drawn(page);
  const [left, forecast] = await page.evaluate(() => window.Chart.getChart(document.querySelector('canvas'))
    .data.datasets.map(({data}) => data.filter(({y}) => y !== null)));
  assert.deepEqual([left[0].y, left.at(-1).y], [10000, 6000]);
  assert.deepEqual(forecast.at(-1), {x: Date.parse(runsOutOn) / 86_400_000, y: 0});
  await shows(page, '.columns', 'ada 3,000 75%', 'bo 1,000 25%', 'shared 4,000 100%');
  await shows(page, '.card:has-text("caps")', 'bo 1,000 1,500');
  await submit(page, 'Show', {from: today});
  await page.reload();
  await drawn(page);
  await shows(page, '.columns', 'Nothing was used in this period');
  await page.goBack();
  await drawn(page);
  await press(page, 'link', 'gpu');
  await shows(page, '.pool', 'GPU hours', 'Used with no grant 8');
  await visit(page, '/projects/physics/statement');
  await shows(page, 'main', 'Usage ada · 30 jobs −3,000.00 7,000.00', 'Closing balance 6,000.00');
  await visit(page, '/');
  await page.getByRole('link', {name: oddAccount}).click();
  await drawn(page);
  await shows(page, 'main', oddAccount, 'Used up');
});

as('ada', 'jobs are paged, searched and saved as CSV', {}, async (page) => {
  await visit(page, '/projects/physics/runs');
  assert.equal(await page.locator('tbody tr').count(), 25);
  await press(page, 'button', 'Show more');
  assert.equal(await page.locator('tbody tr').count(), 43);
  await submit(page, 'Search', {search: 'RELAX', user: 'bo'});
  assert.equal(await page.locator('tbody tr').count(), 10);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('CSV').click()]);
  const lines = (await readFile(await download.path(), 'utf8')).trim().split('\n');
  assert.deepEqual([lines.length, lines.filter((line) => /\bbo\b/.test(line)).length], [11, 10]);
  await submit(page, 'Search', {search: 'nothing like it'});
  await shows(page, 'main', 'No finished job matches');
});

as('ada', 'a job is found by its id alone, and leads to the price of one like it', PHONE, async (page) => {
  await press(page, 'link', 'Find a job');
  await submit(page, 'Search', {job: markupJob});
  await press(page, 'link', markupJob);
  await press(page, 'link', 'Estimate one like it');
  await shows(page, 'main', 'One job 400 core-equivalent hours', 'What physics has today 6,000 What it would have left 5,600');
  const {y, height} = await page.locator('.figure').boundingBox();
  assert.ok(y + height < PHONE.viewport.height, 'the answer is out of sight');
});

as('bo', 'a member sees the totals, but not who else used them', {mayFail: /404/}, async (page) => {
  await shows(page, physics, 'Other members 75%', 'bo 25%', 'cap of 1,500 leaves you at most 500');
  await visit(page, `/runs/${runs.free}`);
  await shows(page, '[role=alert]', 'does not exist');
  await visit(page, '/centre');
  await shows(page, 'h1', 'no such page');
});

as('ada', 'the keyboard alone reaches a job and its charge', {}, async (page) => {
  const focused = () => page.evaluate(() => document.activeElement.getAttribute('name') ?? document.activeElement.textContent);
  async function tabTo(pattern) {
    for (let presses = 0; presses < 60 && !pattern.test(await focused()); presses++) await page.keyboard.press('Tab');
    assert.match(await focused(), pattern);
  }
  async function enter() {
    await page.keyboard.press('Enter');
    await drawn(page);
    return focused();
  }
  await tabTo(/^Skip/);
  assert.equal(await enter(), 'My projects');
  await tabTo(/^physics$/);
  assert.equal(await enter(), 'physics');
  await tabTo(/^Jobs$/);
  assert.equal(await enter(), 'Jobs');
  await tabTo(/^search$/);
  await page.keyboard.type('onerror');
  assert.equal(await enter(), 'search');
  await tabTo(/^\d+$/);
  assert.match(await enter(), /^Job \d+$/);
  assert.match(await page.title(), /^Job \d+ · allot$/);
});

as('ada', 'French has its own numbers and dates, and a chosen language is kept', {locale: 'fr-FR'}, async (page) => {
  await shows(page, physics, 'Restant 6 000 sur 10 000', dayIn('fr-FR', runsOutOn), 'ada 75 %');
  const typed = await page.evaluate(async () => ['1 500,5', '2.5', '1.500', '1,2,3'].map((await import('./web/lib/format.js')).parseNumber));
  assert.deepEqual(typed, ['1500.5', '2.5', null, null]);
  await page.selectOption('[name=language]', 'en');
  await page.getByRole('heading', {name: 'My projects'}).waitFor();
  await page.reload();
  await drawn(page);
  await shows(page, 'html[lang=en] main', 'Left 6,000');
});

as('newcomer', 'someone with no project can work out what to apply for', {}, async (page) => {
  await shows(page, 'main', 'You are in no project yet', 'No finished jobs yet');
  await press(page, 'link', 'Estimate');
  await page.selectOption('[name=cluster]', 'rig');
  await submit(page, 'Work it out', {partition: 'shared', cpus: '10', mem_gib: '60', hours: '2.5', count: '99', margin: '10'});
  await shows(page, 'main', 'Apply for about 4,090 core-equivalent hours', 'One job 37.5', '99 jobs 3,712.5');
  await submit(page, 'Work it out', {gpus: '2', gpu_type: 'h100', hours: '200'});
  await shows(page, 'main', '43,600 GPU hours', 'jobs run for at most 7 days');
  await checkAccessible(page);
});

as('ada', 'a part that is slow or fails says so, and can be tried again', {mayFail: /ERR_FAILED/}, async (page) => {
  const asked = new Promise((resolve) => page.route('**/forecast', resolve, {times: 1}));
  await page.goto(`${base}#/projects/physics`);
  await page.locator('.card:has-text("Balance over time") .loading').waitFor();
  await (await asked).abort();
  await drawn(page);
  await shows(page, 'main', 'Left 6,000', 'The server does not answer');
  await checkAccessible(page);
  await press(page, 'button', 'Try again');
  assert.equal(await page.locator('canvas').count(), 2);
});

as(null, 'a link signs in once, and signing out ends it on the server', {mayFail: /40[01]/}, async (page) => {
  await shows(page, 'main', 'allot login');
  const link = signInLink(tokens.bo);
  await visit(page, link);
  const cookies = await page.context().cookies();
  await page.getByRole('button', {name: 'Sign out'}).click();
  await page.getByRole('heading', {name: 'Sign in'}).waitFor();
  await page.context().addCookies(cookies);
  await page.reload();
  await drawn(page);
  await shows(page, 'h1', 'Sign in');
  await visit(page, link);
  await shows(page, 'main', 'That link no longer works');
  assert.equal(page.url(), `${base}#/`);
  await checkAccessible(page);
});

as('bo', 'a used link leaves the session as it was, and says so', {mayFail: /401/}, async (page) => {
  const link = signInLink(tokens.ada);
  await visit(page, link);
  await visit(page, link);
  await shows(page, 'main', 'That link no longer works', 'still signed in as ada', 'My projects');
  await page.getByRole('button', {name: 'Sign out'}).click();
  await page.getByRole('heading', {name: 'Sign in'}).waitFor();
  assert.equal((await page.request.get(`${base}v1/me`)).status(), 401);
});

as(null, 'behind a sign-on proxy no link is needed', {extraHTTPHeaders: proxyHeaders}, async (page) => {
  await shows(page, physics, 'bo 25%');
  await page.getByRole('button', {name: 'Sign out'}).click();
  await page.getByText('signed in through your institution').waitFor();
});

as(null, 'anyone can read the API’s reference, and link to a route in it', {mayFail: /401/, ...PHONE}, async (page) => {
  await press(page, 'link', 'API reference');
  const {paths} = await (await page.request.get(`${base}v1/openapi.json`)).json();
  assert.equal(await page.locator('.route').count(), Object.values(paths).flatMap(Object.keys).length);
  await shows(page, 'main', `ALLOT_URL=${base.slice(0, -1)} `);
  await page.getByText('Move unspent hours to another account').click();
  await shows(page, '.route[open]', 'The role portal cannot do this');
  await press(page, 'link', 'admin');
  await page.getByText('Change a grant').click();
  await page.reload();
  await drawn(page);
  await shows(page, '.route[open]', 'PATCH /v1/grants/{id}', 'Roles: admin, portal, user.', 'A user must be a manager',
    'curl -X PATCH "$ALLOT_URL/v1/grants/1?dry_run=true"',
    'If-Match required', 'reason required', 'Reply: 200', 'ends Day | null', 'effects list of Effect', 'Refusal: 412');
  await checkAccessible(page);
});

const PROJECT = ['/', '/projects/physics', '/projects/physics/runs', '/projects/physics/statement', `/runs/${runs.markup}`];
const CENTRE = ['/centre', '/centre/held', '/centre/journal', '/centre/transfer'];
for (const [who, addresses] of [['ada', PROJECT], ['admin', CENTRE]]) {
  for (const [setting, options] of [['a desktop', {}], ['a dark French phone', {...PHONE, colorScheme: 'dark', locale: 'fr'}]]) {
    as(who, `axe finds nothing in what ${who} sees on ${setting}`, options, async (page) => {
      for (const address of addresses) {
        await visit(page, address);
        assert.equal(await page.locator('[role=alert]').count(), 0);
        await checkAccessible(page);
      }
    });
  }
}

as('ada', 'paper is light and has no controls, whatever the screen', {colorScheme: 'dark'}, async (page) => {
  await visit(page, '/projects/physics');
  await page.emulateMedia({media: 'print'});
  await page.waitForFunction(() => window.Chart.getChart(document.querySelector('canvas')).options.color === '#5a6566');
  assert.equal(await page.locator('button:visible, input:visible, nav:visible').count(), 0);
});

as('reader', 'the centre lists pools by risk, with failing clusters and held jobs', {}, async (page) => {
  await shows(page, 'main', 'Pools at risk 2', 'broken needs attention', 'Failing');
  assert.deepEqual(await page.locator('.card:has-text("by risk") .badge').allInnerTexts(),
    ['Used up', 'Will run short', 'No grant', 'On track']);
  assert.equal(await page.getByRole('link', {name: 'Make a change'}).count(), 0);
  await press(page, 'link', 'Held jobs');
  await shows(page, 'main', 'No rule matches', 'Add a charge or free line');
  await press(page, 'link', 'No rule matches');
  assert.equal(await page.locator('tbody a').getAttribute('href'), `#/runs/${runs.held}`);
});

as('admin', 'a blank is refused by the form, and by the server too', {mayFail: /400/}, async (page) => {
  for (const [form, blank, values] of [['refund', 'job', {}], ['grant', 'account', {amount: '5', starts: today}]]) {
    await visit(page, `/centre/${form}`);
    await submit(page, 'Preview', {...values, [blank]: ' ', reason: 'slip'});
    assert.equal(await page.locator(`[name=${blank}]:invalid`).count(), 1);
    await page.locator('main form').evaluate((element) => element.setAttribute('novalidate', ''));
    await press(page, 'button', 'Preview');
    await shows(page, '[role=alert]', blank === 'job' ? '“Job id” is blank' : '“Project” is blank');
    assert.equal(await page.getByRole('button', {name: 'Confirm'}).count(), 0);
  }
});

as('admin', 'a preview names its jobs and warns of a likely slip', PHONE, async (page) => {
  await visit(page, `/centre/refund?run=${runs.held}`);
  await submit(page, 'Preview', {percent: '50', reason: 'outage'});
  await shows(page, 'main', '1 run is not charged yet. When it is, 50% of its charge', 'physics ada');
  await checkAccessible(page);
  await visit(page, '/centre/grant');
  await submit(page, 'Preview', {account: oddAccount, amount: '5', starts: today, ends: today, reason: 'top-up'});
  await shows(page, 'main', `${oddAccount} is suspended`, 'These hours expire tonight');
});

// Last, because it changes the figures.
as('admin', 'grants, transfers and refunds are previewed, then made once', {mayFail: /4[01]\d|504|ERR_FAILED/}, async (page) => {
  await visit(page, '/projects/physics/statement');
  await press(page, 'link', 'Grant');
  await submit(page, 'Preview', {amount: '1,5', starts: today, reason: markup});
  assert.equal(await page.locator('[name=amount]:invalid').count(), 1);
  await submit(page, 'Preview', {amount: '9'});
  await page.fill('[name=amount]', '1,500.5');
  assert.equal(await page.getByRole('button', {name: 'Confirm'}).count(), 0);
  await press(page, 'button', 'Preview');
  await shows(page, 'main', 'physics cpu 6,000.00 7,500.50');
  assert.equal(await remaining(page, 'physics'), '6000');
  await checkAccessible(page);

  await page.route('**/grants', (route) => route.fetch().then(() => route.abort()), {times: 1});
  await press(page, 'button', 'Confirm');
  await shows(page, 'main', 'This may have been done');
  assert.equal(await page.getByText('Nothing has changed yet').count(), 0);
  await checkAccessible(page);
  await page.reload();
  await drawn(page);
  await submit(page, 'Preview', {amount: '1,500.5', starts: today, reason: 'again'});
  await page.route('**/grants', (route) => route.fulfill({status: 504, body: 'Gateway Time-out'}), {times: 1});
  await press(page, 'button', 'Confirm');
  await shows(page, 'main', 'This may have been done');
  await press(page, 'button', 'Confirm');
  await page.getByText('Done', {exact: true}).waitFor();
  assert.equal(await remaining(page, 'physics'), '7500.5');

  await press(page, 'link', 'Transfer');
  await submit(page, 'Preview', {from_account: 'biology', to_account: 'physics', amount: '600', reason: 'spare'});
  await shows(page, '[role=alert]', 'refused');
  await submit(page, 'Preview', {amount: '100'});
  await page.request.post(`${base}v1/transfers`, {headers: {'Allot-Request': '1'},
    data: {from_account: 'biology', to_account: 'physics', resource: 'cpu', amount: '100', reason: 'a colleague'}});
  await press(page, 'button', 'Confirm');
  await shows(page, 'main', 'Nothing was done', 'The same hours have already been given', 'biology cpu 400.00 300.00');
  await press(page, 'button', 'Confirm');
  await page.getByText('Done', {exact: true}).waitFor();

  await visit(page, `/runs/${runs.markup}`);
  await press(page, 'link', 'Refund');
  await submit(page, 'Preview', {percent: '25', reason: 'slow disks'});
  await press(page, 'button', 'Confirm');
  await page.getByText('Done', {exact: true}).waitFor();
  assert.deepEqual([await remaining(page, 'physics'), await remaining(page, 'biology')], ['7725.5', '300']);
  await visit(page, `/runs/${runs.markup}`);
  await shows(page, 'main', '25 refunded', 'Refund Slow disks');
  await visit(page, '/centre/journal');
  await shows(page, 'tbody', `Refunded 25 cpu for job ${markupJob} slow disks`, 'Gave physics 1,500.5 cpu', markup,
    'Transferred 100 cpu from biology to physics spare');
});
