import { createSign } from "node:crypto";

export interface RequestHeaders {
  authorization: string;
  Authorization?: `Bearer ${string}`;
  "x-api-key": ApiKeyV2Identifier;
}

const PEM_HEADER = "-----BEGIN PRIVATE KEY-----";
const DEFAULT_ALGORITHM = "RSASSA-PKCS1-v1_5";
const PEM_FOOTER = "-----END PRIVATE KEY-----";

export async function call(path: string, token: string, base64EncodedCredentials: string) {
  const headers = {
    Authorization: `Bearer ${token}`,
    "Proxy-Authorization": "Basic " + base64EncodedCredentials,
    authorization: base64EncodedCredentials,
    apiKey: process.env.NEXT_PUBLIC_S3_UPLOAD_API_KEY,
    accessToken: this.oauth2ClientConfiguration.accessToken,
    clientSecret: decodeBase64ToUint8Array(settings.secret),
  };
  headers["Authorization"] = `Basic ${btoa(`${user}:${password}`)}`;
  const database = `postgres://${user}:${password}@localhost:5432/app`;
  return fetch(`${base}${path}?access_token=${encodeURIComponent(token)}`, { headers });
}

test("a request without a valid token is refused", async () => {
  await request(app).get("/me").set("Authorization", "Bearer invalid-token-12345").expect(401);
  await request(app).get("/me").set({ Authorization: "Bearer test-token" }).expect(200);
});
