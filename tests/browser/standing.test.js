// Awkward pools, and a failing slurmdbd. tests/e2e/test_standing.py sets the scenes.
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, scene, shows} from './steps.js';

if (scene.name === 'pools') {
  as('ada', 'each pool tells the story that the API does, also on a phone', PHONE, async (page) => {
    for (const [account, words] of Object.entries(scene.pages)) {
      await shows(page, `.pool:has(h2 a:text-is("${account}"))`, ...words);
    }
    await checkAccessible(page);
    await visit(page, '/projects/opened');
    await shows(page, '.card:has(h2:text-is("By member"))', 'Earlier usage 300', 'ada 30', 'Other members 25');
    await visit(page, '/projects/giver/statement');
    await shows(page, '.card:has(h2:text-is("Statement")) tr:has-text("Transfer out")', scene.pages.giver[1].replace('Ran out ', ''));
    await checkAccessible(page);
  });
} else {
  as('admin', 'a failing slurmdbd shows on the centre, the pool and the statement', {}, async (page) => {
    await shows(page, 'tr:has(td:text-is("rig"))', 'Failing');
    await shows(page, '.tile', 'Another 40 is left in closed projects', '7 was used with no grant');
    await visit(page, '/projects/stalled');
    await shows(page, '.pool-foot .warn-text', 'may not be counted yet');
    await visit(page, '/projects/stalled/statement');
    await shows(page, '.notice', 'provisional', 'read from rig yet');
  });
}
