import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import test from "node:test";
import { chromium } from "playwright-core";
import { cases } from "./cases.mjs";

async function serve(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  if (pathname === "/") return response.end("<!doctype html>");
  const type = pathname.endsWith("js") ? "text/javascript" : "application/octet-stream";
  const body = await readFile(`.${pathname}`).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { "Content-Type": type }).end(body);
}

/** Runs in the page. */
async function runCase(name) {
  const { cases } = await import("/cases.mjs");
  const load = async (file) => new Uint8Array(await (await fetch(file)).arrayBuffer());
  await cases[name](await import("/node_modules/spirv-opt-rs/lib/index.js"), load);
}

test("in Chromium", async (suite) => {
  const server = createServer(serve).listen(0, "127.0.0.1");
  suite.after(() => server.close());
  await once(server, "listening");
  const browser = await chromium.launch({
    executablePath: execSync("command -v chromium").toString().trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  suite.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  for (const name of Object.keys(cases)) await suite.test(name, () => page.evaluate(runCase, name));
});
