// An MCP endpoint that wants a token from oidc-provider, in front of the server at the given URL.
// Arguments: that URL, and the life of a token in seconds. It prints its own URL.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { createRemoteJWKSet, exportJWK, generateKeyPair, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";

const [backend, life] = process.argv.slice(2);
const METADATA = "/.well-known/oauth-protected-resource/mcp";

async function listening() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}

const [providerServer, issuer] = await listening();
const [resourceServer, origin] = await listening();
const resource = `${origin}/mcp`;

const { privateKey } = await generateKeyPair("RS256", { extractable: true });
const provider = new Provider(issuer, {
  jwks: { keys: [await exportJWK(privateKey)] },
  cookies: { keys: ["for tests"] },
  scopes: ["mcp", "offline_access"],
  clients: [
    { client_id: "machine", client_secret: "Zq7-machine-secret", grant_types: ["client_credentials"], response_types: [] },
    {
      client_id: "desk",
      client_secret: "Zq7-desk-secret",
      application_type: "native",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://127.0.0.1/callback"],
    },
  ],
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, asked) {
        if (asked !== resource) {
          throw new errors.InvalidTarget();
        }
        return { scope: "mcp", audience: resource, accessTokenFormat: "jwt", accessTokenTTL: Number(life) };
      },
    },
  },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
});

// The user is logged in and agrees at once, so that curl will do as a browser.
async function consent(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
  grant.addOIDCScope("mcp offline_access");
  grant.addResourceScope(resource, "mcp");
  const result = { login: { accountId: "user" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const serveProvider = provider.callback();
providerServer.on("request", (request, response) =>
  request.url.startsWith("/interaction/") ? consent(request, response) : serveProvider(request, response),
);

const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
resourceServer.on("request", async (request, response) => {
  if (request.url === METADATA) {
    const metadata = { resource, authorization_servers: [issuer], scopes_supported: ["mcp"] };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
  }
  const { authorization = "", ...headers } = request.headers;
  try {
    await jwtVerify(authorization.replace("Bearer ", ""), keys, { issuer, audience: resource });
  } catch {
    return response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}${METADATA}"` }).end();
  }
  const onward = forward(backend, { method: request.method, headers }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
  );
  request.pipe(onward.on("error", () => response.destroy()));
});
console.log(`url ${resource}`);
