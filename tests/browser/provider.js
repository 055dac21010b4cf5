// An OpenID Connect provider on loopback, which signs in any address. The file has each person's groups.
import {readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import Provider from 'oidc-provider';

const [issuer, proxy, groupsFile] = process.argv.slice(2);
const provider = new Provider(issuer, {
  clients: [{client_id: 'allot', client_secret: 'CLIENT-SECRET', redirect_uris: [`${proxy}/oidc`]}],
  claims: {email: ['email'], groups: ['groups']},
  // As many providers do, it puts the groups into the ID token too, where they get old.
  conformIdTokenClaims: false,
  features: {devInteractions: {enabled: false}},
  findAccount: (_, email) => ({
    accountId: email,
    claims: () => ({sub: email, email, groups: JSON.parse(readFileSync(groupsFile))[email]}),
  }),
});

async function signIn(request, response) {
  const accountId = new URL(request.url, issuer).searchParams.get('email');
  if (!accountId) {
    response.setHeader('Content-Type', 'text/html');
    return response.end('<form><input name="email"><button>Sign in</button></form>');
  }
  const grant = new provider.Grant({accountId, clientId: 'allot'});
  grant.addOIDCScope('openid email groups');
  return provider.interactionFinished(request, response, {login: {accountId}, consent: {grantId: await grant.save()}});
}

const callback = provider.callback();
createServer((request, response) => (request.url.startsWith('/interaction/') ? signIn : callback)(request, response))
  .listen(new URL(issuer).port, '127.0.0.1');
