// tests/e2e/test_dashboard_admin.py puts in the figures that are expected here. Each test builds on those before it.
import assert from 'node:assert/strict';
import {base, drawn, signInLink, visit} from './reader.js';
import {as, checkAccessible, PHONE, press, remaining, scene, shows, submit} from './steps.js';

const {tokens, today, eve, slow} = scene;
const RESULT = '.card:has-text("What changes")';
const WRITE = {headers: {'Allot-Request': '1'}};

/** Previews, expects these words, and confirms. */
async function act(page, values, ...words) {
  await submit(page, 'Preview', values);
  await shows(page, RESULT, ...words, 'Nothing has changed yet');
  await press(page, 'button', 'Confirm');
  await shows(page, '.notice.good', 'Done');
}

function chooseSheet(page, text) {
  return page.setInputFiles('[name=sheet]', {name: 'sheet.csv', mimeType: 'text/csv', buffer: Buffer.from(text, 'latin1')});
}

as('admin', 'the pools that run out or end within a month are listed, the soonest first', PHONE, async (page) => {
  await page.selectOption('[name=within]', {label: 'Within a month'});
  await press(page, 'button', 'Search');
  assert.deepEqual(await page.locator('.card:has-text("by risk") tbody a').allInnerTexts(), ['optics cpu', 'summer cpu']);
});

as('admin', 'a project is made, and its particulars, members and caps are edited', {mayFail: /40[049]/}, async (page) => {
  await press(page, 'link', 'Projects');
  await press(page, 'link', 'New project');
  await submit(page, 'Preview', {account: 'PHYSICS'});
  await shows(page, '[role=alert]', 'already has that name');
  await submit(page, 'Preview', {account: 'r&d/é', outside_id: 'x'.repeat(300)});
  await shows(page, '[role=alert]', '“Id in another system” must have');
  await act(page, {outside_id: '', title: '<b>Lasers</b>', parent: 'physics', tags: 'new, optics'}, 'r&d/é is a new project', 'Parent project: physics');
  await press(page, 'link', 'Projects');
  await submit(page, 'Search', {search: 'lasers'});
  await press(page, 'link', 'r&d/é');
  const project = page.url();
  await press(page, 'link', 'Edit');
  await act(page, {title: 'Masers', parent: ''}, 'Title: <b>Lasers</b> → Masers · Parent project: physics → none');
  await visit(page, project);
  await press(page, 'link', 'Add a member');
  await act(page, {user: 'bo'}, 'bo in r&d/é: Member');
  await visit(page, project);
  await press(page, 'link', 'Load a sheet');
  await chooseSheet(page, 'user,role\nbo,manager\ncy,member\n');
  await act(page, {}, '1 new, 1 with another role');
  await visit(page, project);
  await press(page, 'link', 'Set a cap');
  await submit(page, 'Preview', {user: 'bob', amount: '1,500'});
  await shows(page, '[role=alert]', 'there is no user "bob"');
  await act(page, {user: 'bo'}, 'Cap: none → 1,500');
  await visit(page, project);
  await press(page, 'link', 'Remove: cy');
  await act(page, {}, 'cy is removed');
  await visit(page, project);
  await shows(page, 'main', 'Title Masers Tags new, optics', 'bo Manager', 'bo cpu 0 1,500');
  assert.equal(await page.getByText('cy', {exact: true}).count(), 0);
  await checkAccessible(page);
  await press(page, 'link', 'Lift: bo cpu');
  await act(page, {}, 'Cap: 1,500 → none');
  await visit(page, project);
  await press(page, 'link', 'Close');
  await act(page, {}, 'r&d/é is closed');
});

as('admin', 'grants are amended, transferred, revoked and loaded from a sheet', {mayFail: /40[09]|412/}, async (page) => {
  await visit(page, '/centre/projects/chemistry');
  await page.getByRole('link', {name: 'Amend'}).first().click();
  await drawn(page);
  const {items: [grant]} = await (await page.request.get(`${base}v1/grants?account=chemistry`)).json();
  await submit(page, 'Preview', {amount: '600', reason: 'more'});
  await page.request.patch(`${base}v1/grants/${grant.id}`, {headers: {...WRITE.headers, 'If-Match': '*'}, data: {reference: 'A-1', reason: 'a colleague'}});
  await press(page, 'button', 'Confirm');
  await shows(page, RESULT, 'Nothing was done');
  assert.equal(await page.inputValue('[name=reference]'), 'A-1');
  await act(page, {}, 'Amount: 500 → 600', 'chemistry cpu 700.00 800.00');

  await visit(page, '/centre/transfer?account=chemistry');
  const smaller = page.locator('[name=grant] option', {hasText: '200 cpu'});
  const value = await smaller.getAttribute('value');
  assert.equal(await page.locator('[name=grant]:invalid').count(), 1);
  await page.selectOption('[name=grant]', value);
  await act(page, {to_account: 'summer', amount: '50', reason: 'spare'}, 'summer cpu 50.00 100.00');
  await visit(page, `/centre/revoke?grant=${grant.id}`);
  await act(page, {reason: 'withdrawn'}, 'chemistry loses', '600 cpu');
  assert.equal(await remaining(page, 'chemistry'), '150');

  await press(page, 'link', 'Load a sheet');
  await chooseSheet(page, `account;amount;starts;ends\nx;lots;${today};never\n`);
  await submit(page, 'Preview', {resource: 'cpu', reason: 'committee'});
  await shows(page, '[role=alert]', 'lots');
  await chooseSheet(page, `account;amount;starts;ends\ngénie;70;${today};never\n`);
  await act(page, {encoding: 'windows-1252'}, '1 new, 0 amended', 'génie cpu 0.00 70.00');
  await checkAccessible(page);
});

// Tokyo is 9 hours ahead of the jobs' UTC.
as('admin', 'an outage is refunded by time and partition, and a job is moved', {timezoneId: 'Asia/Tokyo'}, async (page) => {
  await visit(page, '/centre/outage');
  await act(page, {partition: 'big', running_from: `${eve}T20:15`, running_to: `${eve}T20:45`, percent: '50', reason: 'power cut'},
    '50 cpu back, for 1 run', '101 job physics ada');
  await visit(page, '/runs?job=102');
  await press(page, 'link', '102');
  await press(page, 'link', 'Move a job');
  await act(page, {to_account: 'génie', reason: 'wrong project'}, 'génie pays 200 cpu more', '102 job physics ada');
  assert.equal(await remaining(page, 'physics'), '9775');
});

as('admin', 'a changed job is accepted and a held one dismissed', {mayFail: /409/, ...PHONE}, async (page) => {
  await press(page, 'link', 'Held jobs');
  await shows(page, '.card:has-text("Changed jobs")', '104 25 cpu physics 40 cpu physics');
  await checkAccessible(page);
  await press(page, 'link', 'Accept: 104');
  await act(page, {reason: 'true'}, '104 job', 'physics cpu 9,775.00 9,760.00');
  await press(page, 'link', 'Held jobs');
  await press(page, 'link', 'Accept: 105');
  await submit(page, 'Preview', {reason: 'try'});
  await shows(page, '[role=alert]', 'still cannot be priced');
  await press(page, 'link', 'Held jobs');
  await press(page, 'link', 'Dismiss: rig, No rule matches');
  await act(page, {reason: 'a test job'}, '1 run is dismissed', '105 Held');
  await press(page, 'link', 'Held jobs');
  await shows(page, 'main', 'No job is held');
});

as('admin', 'the journal is in plain words, and an entry can be undone', {}, async (page) => {
  await press(page, 'link', 'Journal');
  await shows(page, 'tbody', 'Dismissed job 105', 'Moved job 102 to génie, with 200 cpu', 'Refunded 50 cpu for job 101',
    'Transferred 50 cpu from chemistry to summer', 'of chemistry. Amount: 500 → 600', 'cap of bo in r&d/é cpu. Cap: none → 1,500');
  await page.locator('tr', {hasText: 'Moved job'}).getByRole('link').click();
  await drawn(page);
  await checkAccessible(page);
  await press(page, 'link', 'Undo');
  await act(page, {reason: 'it was right'}, 'Moved job 102', 'physics cpu 9,760.00 9,560.00');
  await page.locator('.notice.good a').click();
  await drawn(page);
  await shows(page, 'main', 'Undid entry', '“Moved job 102 to génie', 'cannot be undone');
});

as('admin', 'many stops at once are shown, and go ahead when confirmed', PHONE, async (page) => {
  await press(page, 'link', 'Stops');
  await shows(page, 'main', 'wait for an admin', 'lab0 cpu', 'lab0 has used 2 of its 1', 'To confirm');
  await checkAccessible(page);
  await press(page, 'link', 'Confirm the stops');
  await act(page, {}, 'projects are stopped', 'lab0, lab1, lab2, lab3, lab4, lab5');
});

as('admin', 'a proxy that times out on Confirm leaves the outcome open, and the grant is given once', {mayFail: /504/}, async (page) => {
  await visit(page, '/centre/grant?account=optics');
  await submit(page, 'Preview', {amount: '1000', reason: slow});
  await press(page, 'button', 'Confirm');
  await shows(page, RESULT, 'This may have been done', 'optics gets 1,000 cpu');
  assert.equal(await page.locator('[role=alert]').count(), 0);
  await press(page, 'button', 'Confirm');
  await shows(page, '.notice.good', 'Done');
  assert.equal(await remaining(page, 'optics'), '1100');
});

as('admin', 'Back keeps the rows and the place, and a form keeps what was typed', {}, async (page) => {
  await visit(page, '/runs');
  await press(page, 'button', 'Show more');
  const rows = page.locator('tbody tr');
  await rows.last().scrollIntoViewIfNeeded();
  const before = [await rows.count(), await page.evaluate(() => scrollY)];
  await rows.last().getByRole('link').first().click();
  await drawn(page);
  await page.goBack();
  await drawn(page);
  assert.deepEqual([await rows.count(), await page.evaluate(() => scrollY)], before);
  assert.ok(before[0] > 25 && before[1] > 0);

  await visit(page, '/centre/grant');
  await page.fill('[name=amount]', '1,500');
  await press(page, 'link', 'Journal');
  await press(page, 'link', 'Make a change');
  await page.selectOption('[name=language]', 'fr');
  await page.getByRole('button', {name: 'Prévisualiser'}).waitFor();
  assert.match(await page.inputValue('[name=amount]'), /^1\s500$/);
});

as('reader', 'a request that hangs and a CSV that fails say so', {mayFail: /503/}, async (page) => {
  await page.clock.install();
  const asked = new Promise((resolve) => page.route('**/v1/entries?*', resolve, {times: 1}));
  await page.goto(`${base}#/centre/journal?account=physics`);
  await asked;
  await page.clock.fastForward(21_000);
  await page.getByText('The server does not answer').waitFor();
  await page.route('**/*format=csv', (route) => route.fulfill({status: 503}), {times: 1});
  await page.getByText('CSV').click();
  const retry = page.locator('[role=alert]', {hasText: 'unavailable'}).getByRole('button');
  const [download] = await Promise.all([page.waitForEvent('download'), retry.click()]);
  assert.equal(download.suggestedFilename(), 'Journal physics.csv');
});

as('admin', 'an ended session is explained and its page comes back, and a second tab follows', {mayFail: /401/}, async (page) => {
  await visit(page, '/centre/refund');
  await page.request.delete(`${base}v1/sessions/current`, WRITE);
  await submit(page, 'Preview', {job: '103', reason: 'typed before'});
  await shows(page, 'main', 'Your session has ended');
  await visit(page, signInLink(tokens.admin));
  assert.equal(await page.inputValue('[name=reason]'), 'typed before');
  await visit(await page.context().newPage(), signInLink(tokens.reader));
  await page.locator('.who', {hasText: 'reader'}).waitFor();
  await visit(page, '/centre/projects/physics');
  assert.deepEqual(await page.locator('main .button').allInnerTexts(), []);
});

as('admin', 'axe finds nothing in the other views on a dark French phone', {...PHONE, colorScheme: 'dark', locale: 'fr'}, async (page) => {
  for (const address of ['projects', 'projects/chemistry', 'outage', 'edit?account=physics', 'journal']) {
    await visit(page, `/centre/${address}`);
    assert.equal(await page.locator('[role=alert]').count(), 0);
    await checkAccessible(page);
  }
});
