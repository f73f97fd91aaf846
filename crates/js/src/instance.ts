// Loads the WebAssembly module on first use, and starts it afresh after a trap.

import { type Api, Call } from "./call.js";
import { SpirvError } from "./error.js";

let compiled: Promise<WebAssembly.Module> | undefined;
let current: Promise<Api> | undefined;
const trapped = new WeakSet<Api>();

async function compile(): Promise<WebAssembly.Module> {
  // Bundlers know this form, and copy the file.
  const url = new URL("./spirv-opt-rs.wasm", import.meta.url);
  if (url.protocol === "file:" && globalThis.process) {
    // Not an import, which a bundler for browsers would try to resolve.
    return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

async function start(): Promise<Api> {
  try {
    compiled ??= compile();
    return (await WebAssembly.instantiate(await compiled)).exports as unknown as Api;
  } catch (error) {
    // The next call tries again, since the network may be back.
    compiled = current = undefined;
    throw error;
  }
}

/** Whether `api` can still be called. */
export function isSound(api: Api): boolean {
  return !trapped.has(api);
}

/** Runs `job`, and frees its arguments and results. */
export async function withCall<T>(job: (call: Call) => T): Promise<T> {
  current ??= start();
  const api = await current;
  if (!isSound(api)) return withCall(job);

  const call = new Call(api);
  try {
    return job(call);
  } catch (cause) {
    if (!(cause instanceof WebAssembly.RuntimeError)) throw cause;
    // Nothing unwinds in WebAssembly, so the memory may be in any state.
    trapped.add(api);
    current = undefined;
    throw new SpirvError("internal", "out of memory, or an internal error", {}, { cause });
  } finally {
    if (isSound(api)) call.free();
  }
}
