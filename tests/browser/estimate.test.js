// The calculator against `allot quote`. tests/e2e/test_calculator.py gives the jobs, each with its charges.
import assert from 'node:assert/strict';
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, press, scene, shows} from './steps.js';

async function estimate(page, {cluster, ...values}) {
  await visit(page, '/estimate');
  await page.selectOption('[name=cluster]', cluster);
  for (const [name, value] of Object.entries(values)) {
    const control = page.locator(`[name="${name}"]`);
    if (await control.evaluate(({tagName}) => tagName === 'SELECT')) await control.selectOption(value);
    else await control.fill(value);
  }
  await press(page, 'button', 'Work it out');
}

async function prices(page) {
  return (await page.locator('[data-target] .figure').allInnerTexts()).map((text) => text.replaceAll(',', ''));
}

async function options(page, name) {
  return page.locator(`[name=${name}] option`).allInnerTexts();
}

as('ada', 'each job costs what allot quote says', {}, async (page) => {
  for (const {values, charges} of scene.jobs) {
    await estimate(page, values);
    assert.deepEqual(await prices(page), charges, JSON.stringify(values));
  }
});

as('ada', 'a polled cluster offers its own names, and says when a job takes whole nodes', PHONE, async (page) => {
  await estimate(page, {cluster: 'rig', partition: 'small', cpus: '4', hours: '10'});
  assert.deepEqual(await options(page, 'partition'), ['shared', 'small', 'gpu']);
  assert.deepEqual(await options(page, 'gpu_type'), ['Any', 'h100', 'nvidia_h100_80gb_hbm3_1g.10gb']);
  await shows(page, 'main', 'One job 800 CPU hours', 'a whole node, so it gets 80 cores');
  await checkAccessible(page);
});

as('ada', 'a job that names none of the charged TRES is not called free', {}, async (page) => {
  await estimate(page, {cluster: 'boreale'});
  await shows(page, 'main', 'asks for no gres/ve');
  assert.deepEqual(await prices(page), []);
});

as('ada', 'an estimate of a job like a run keeps each type of GPU', {}, async (page) => {
  await visit(page, `/runs/${scene.mixedRun}`);
  await press(page, 'link', 'Estimate one like it');
  await press(page, 'button', 'Work it out');
  assert.deepEqual(await prices(page), ['13.94 RGU hours']);
  await checkAccessible(page);
});

as('ada', 'the reference has examples for the reader, and for a portal', PHONE, async (page) => {
  await visit(page, '/api?route=getCluster');
  await shows(page, '.route[open] pre', '/v1/clusters/beluga');
  await press(page, 'link', 'portal');
  await shows(page, '.route[open] pre', 'Allot-User: ada');
});
