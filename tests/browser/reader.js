// A person at a browser. ALLOT_URL names the allotd, and ALLOT_PROGRAM the command that prints sign-in links.
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';

export const base = `${process.env.ALLOT_URL}/`;

export function launch() {
  const executablePath = execFileSync('which', ['chromium'], {encoding: 'utf8'}).trim();
  // Where there is no GPU, Chromium would imitate one, slowly.
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-software-rasterizer']});
}

export function signInLink(token) {
  const printed = execFileSync(process.env.ALLOT_PROGRAM, ['login'],
    {encoding: 'utf8', env: {...process.env, ALLOT_TOKEN: token}, stdio: 'pipe'});
  return printed.match(/\S+#\/login\/\S+/)[0];
}

/** Resolves once the view, and every part of it, is drawn. */
export function drawn(page) {
  return page.evaluate(() => new Promise((resolve) => {
    const check = () => (document.querySelector('[aria-busy]') ? requestAnimationFrame(check) : resolve());
    requestAnimationFrame(() => setTimeout(check));
  }));
}

export async function visit(page, address) {
  await page.goto(address.startsWith('http') ? address : `${base}#${address}`);
  await drawn(page);
}
