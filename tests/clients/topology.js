// topology.js sentinel|cluster|tls PORT: ioredis writes keys, which must all expire.
import assert from "node:assert";
import fs from "node:fs";
import Redis from "ioredis";

const [kind, port] = [process.argv[2], Number(process.argv[3])];
const connect = {
  sentinel: () => new Redis({ sentinels: [{ host: "127.0.0.1", port }], name: "main", failoverDetector: true }),
  cluster: () => new Redis.Cluster([{ host: "127.0.0.1", port }]),
  tls: () => new Redis({ host: "localhost", port, tls: { ca: fs.readFileSync("ca.pem") } }),
};
const client = connect[kind]();
for (let i = 0; i < 100; i++) {
  await client.incr(`c:js:${i}`);
  assert((await client.ttl(`c:js:${i}`)) > 0);
}
client.disconnect();
