// A certified OpenID Connect provider on loopback. Anyone may sign in as anyone, and the email is only in userinfo,
// which is signed.
import Provider from "oidc-provider";

const [port, secret, redirect] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "arena", client_secret: secret, redirect_uris: [redirect], userinfo_signed_response_alg: "RS256" }],
  features: { jwtUserinfo: { enabled: true } },
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: `${id}@Example.edu`, email_verified: true }),
  }),
});
provider.use(async (context, next) => {
  context.set("Content-Security-Policy", "style-src 'unsafe-inline'; font-src 'none'"); // its pages ask for a web font
  await next();
});
provider.listen(Number(port), "127.0.0.1", () => console.log("listening"));
