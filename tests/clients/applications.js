// applications.js ioredis|node-redis|bullmq|limiter PROXY_PORT SERVER_PORT: runs a real library through the proxy.
import assert from "node:assert/strict";
import { Queue, QueueEvents, Worker } from "bullmq";
import Redis from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";
import { createClient } from "redis";

const connection = { host: "127.0.0.1", port: Number(process.argv[3]) };
const server = new Redis({ host: "127.0.0.1", port: Number(process.argv[4]) });

async function assertTtls(keys, least, most = least) {
  for (const key of keys) {
    const ttl = await server.ttl(key);
    assert(least <= ttl && ttl <= most, `${key} has the TTL ${ttl}`);
  }
}

const applications = {
  async ioredis() {
    const [client, blocked] = [new Redis(connection), new Redis(connection)];
    assert.deepEqual(await client.pipeline().set("a", 1).hset("h", "f", 1).exec(), [[null, "OK"], [null, 1]]);
    await client.watch("a");
    assert.deepEqual(await client.multi().incr("a").sadd("s", "x").exec(), [[null, 2], [null, 1]]);
    const moved = blocked.blmove("in", "out", "LEFT", "LEFT", 0);
    await client.rpush("in", "item");
    assert.equal(await moved, "item");
    await assertTtls(["a", "h", "s", "out"], 3500, 3600);
  },

  async "node-redis"() {
    const client = await createClient({ socket: connection }).connect();
    const subscriber = await client.duplicate().connect();
    let hear;
    const heard = new Promise((resolve) => (hear = resolve));
    await subscriber.subscribe("news", hear);
    assert.deepEqual(await client.multi().incr("n").hSet("h2", "f", "v").publish("news", "hello").exec(), [1, 1, 1]);
    assert.equal(await heard, "hello");
    assert.deepEqual({ ...(await client.hGetAll("h2")) }, { f: "v" });
    await assertTtls(["n", "h2"], 3500, 3600);
  },

  async bullmq() {
    const queue = new Queue("work", { connection });
    const events = new QueueEvents("work", { connection });
    await events.waitUntilReady();
    const jobs = [];
    for (const n of [1, 2, 3]) jobs.push(await queue.add("double", { n }, { delay: n === 3 ? 200 : 0 }));
    await assertTtls(["bull:work:wait", "bull:work:id", "bull:work:meta", "bull:work:1"], -1);
    new Worker("work", async (job) => job.data.n * 2, { connection });
    assert.deepEqual(await Promise.all(jobs.map((job) => job.waitUntilFinished(events, 20000))), [2, 4, 6]);
    await assertTtls(["bull:work:id", "bull:work:meta", "bull:work:events", "bull:work:completed"], -1);
  },

  async limiter() {
    const limiter = new RateLimiterRedis({ storeClient: new Redis(connection), points: 2, duration: 60 });
    await limiter.consume("user");
    await limiter.consume("user");
    await assert.rejects(limiter.consume("user"), { remainingPoints: 0 });
    await limiter.block("banned", 0);
    await assertTtls(["rlflx:user"], 50, 60);
    await assertTtls(["rlflx:banned"], -1);
  },
};

await applications[process.argv[2]]();
process.exit(0);
