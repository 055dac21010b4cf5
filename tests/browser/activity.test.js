// Activity, advice and the annual report. tests/e2e/test_annual_report.py sets the scenes.
import assert from 'node:assert/strict';
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, press, scene, shows} from './steps.js';

if (scene.year) {
  as('admin', 'the year fits a phone, and one sheet of paper', PHONE, async (page) => {
    await visit(page, `/centre/annual-report?year=${scene.year}`);
    await shows(page, '.tile', 'Core hours 2,000 Before: 1,005', 'Utilisation 2%', 'CO₂ (kg) 1');
    await shows(page, 'tr', '+92% arts 60', 'condo 400 – – 1h 65–256 (100%)');
    await checkAccessible(page);
    // A large centre fills every table.
    await page.route('**/v1/annual-report*', async (route) => {
      const report = await (await route.fetch()).json();
      for (const section of ['faculties', 'tags', 'projects', 'clusters', 'partitions']) {
        report[section] = Array.from({length: 10}, (_, index) => ({...report[section][0], name: `def-somebody-${index}`}));
      }
      await route.fulfill({json: report});
    });
    await visit(page, `/centre/annual-report?year=${scene.year}&first_month=1`);
    await shows(page, 'tr', 'def-somebody-5');
    const paper = await page.pdf({format: 'Letter'});
    assert.equal(paper.toString('latin1').match(/\/Type \/Page\b/g).length, 1);
  });
} else {
  as('ada', 'a researcher sees what her own requests cost', PHONE, async (page) => {
    await shows(page, '.advice', 'Jobs named align ask for 64 GiB, and use at most 6 GiB. --mem=8G would have saved 700 core hours.');
    await press(page, 'link', 'My activity');
    await shows(page, '.card', '900 core hours', 'Cores used 95%', '11% of the core hours were measured');
    await visit(page, '/projects/physics/activity');
    await shows(page, '.card:has(h2:text-is("By partition"))', 'condo rig 800');
    await shows(page, '.card:has(h2:text-is("Partitions that it owns"))', 'condo rig 800');
    assert.equal(await page.locator('.advice li').count(), 1);
    await checkAccessible(page);
    await visit(page, `/runs/${scene.run}`);
    await shows(page, '.card:has(h2:text-is("Asked for and used"))', '6 GiB used, of 64 GiB', '--mem=8G would have saved 140 core hours.');
    await page.route('**/v1/activity*', async (route) => {
      await route.fulfill({json: {...await (await route.fetch()).json(), counted_from: '2199-01-01'}});
    });
    await visit(page, '/activity');
    await shows(page, '.card', 'Jobs from before 1 Jan 2199 are still being counted');
  });

  as('bo', 'a manager sees who wastes most, in French too', {...PHONE, locale: 'fr-FR'}, async (page) => {
    await visit(page, '/projects/physics/activity');
    await shows(page, '.advice', `Les tâches nommées ${scene.markup} demandent 128 Gio`);
    await shows(page, 'tbody', 'align ada · physics');
    await checkAccessible(page);
    await press(page, 'link', 'Par membre');
    await shows(page, '.card:has(h2:text-is("Par membre")) tbody', 'bo 1 500 core hours ada 700');
  });
}
