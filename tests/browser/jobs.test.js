// tests/e2e/test_jobs.py starts an allotd and a Slurm with running jobs, and runs this.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {setTimeout as pause} from 'node:timers/promises';
import {base, visit} from './reader.js';
import {as, checkAccessible, PHONE, scene, shows, submit} from './steps.js';

const {array, requeued, slurmConf} = scene;

async function checkCostsInSight(page) {
  const edges = await page.locator('td.cost').evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().right));
  assert.ok(edges.length > 0 && Math.max(...edges) <= PHONE.viewport.width, `costs end at ${edges}`);
}

as('bin', 'a job and a workflow show their net total, also on a phone', PHONE, async (page) => {
  await visit(page, `/runs/${requeued}`);
  await shows(page, '.card:has-text("all of job 900")', '2,560 core-hours', 'For 2 runs together, after refunds of 256 cpu');
  await shows(page, '.card:has-text("This run")', '0 core-hours', '256 charged, and 256 refunded');
  await checkAccessible(page);
  await visit(page, '/runs');
  await submit(page, 'Search', {search: 'nf-*'});
  await shows(page, 'main', '2 running, 3 waiting', '40 at the time limit', 'For 1 run, after refunds of 256 cpu');
  await checkCostsInSight(page);
  await checkAccessible(page);
});

as('admin', 'a waiting job says what stops it, in French too', {locale: 'fr-FR'}, async (page) => {
  await visit(page, '/projects/spent/runs');
  await shows(page, '.open-jobs', '0 en cours, 1 en attente', 'root');
  assert.equal(await page.locator('.open-jobs .warn-text').count(), 1);
  await checkAccessible(page);
});

as('bin', 'a running job’s page refreshes itself, and keeps the focus and the scroll position', {viewport: {width: 900, height: 400}}, async (page) => {
  await page.clock.install();
  await page.reload();
  await visit(page, `/runs?job=${array}`);
  await shows(page, 'main', `${array}_1 nf-<b>`, '3 tasks waiting', 'No finished job matches');
  await page.getByRole('link', {name: `${array}_2`}).focus();
  await page.evaluate(() => scrollTo(0, 150));
  execFileSync('scancel', [`${array}_1`], {env: {...process.env, SLURM_CONF: slurmConf}});
  const finishedRuns = async () => (await (await page.request.get(`${base}v1/runs/total?job=${array}`)).json()).runs;
  while (await finishedRuns() === 0) await pause(200);
  await page.clock.fastForward(15_000);
  await page.getByText('For 1 run.').waitFor();
  await page.locator('td', {hasText: 'Cancelled'}).waitFor();
  assert.equal(await page.locator('.open-jobs').getByRole('link', {name: `${array}_1`}).count(), 0);
  assert.deepEqual(await page.evaluate(() => [document.activeElement.textContent, scrollY]), [`${array}_2`, 150]);
});
