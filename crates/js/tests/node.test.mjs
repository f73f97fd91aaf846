import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import * as spv from "spirv-opt-rs";
import { cases } from "./cases.mjs";

const load = async (name) => new Uint8Array(await readFile(name));

// No input is known to make the module trap, so each instance's validator traps on an empty one.
const instantiate = WebAssembly.instantiate;
const memories = [];
WebAssembly.instantiate = async (module) => {
  const { exports } = await instantiate(module);
  memories.push(exports.memory);
  const spirv_opt_validate = (spirv, size, ...rest) => {
    if (size === 0) throw new WebAssembly.RuntimeError("unreachable");
    return exports.spirv_opt_validate(spirv, size, ...rest);
  };
  return { exports: { ...exports, spirv_opt_validate } };
};

for (const [name, run] of Object.entries(cases)) test(name, () => run(spv, load));

test("starts afresh after a trap, and keeps its specializers", async () => {
  const specializer = await spv.Specializer.create(await load("matmul.comp.spv"));
  const [before, instances] = [await specializer.variant({}), memories.length];
  const [trap, waiting] = [spv.validate(new Uint8Array()), specializer.variant({})];
  await assert.rejects(trap, { name: "SpirvError", kind: "internal" });
  assert.deepEqual(await waiting, before);
  assert.equal(memories.length, instances + 1);
});

test("frees what each call takes", async () => {
  const shader = await load("pbr.frag.spv");
  const sizeAfter = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      await spv.optimize(shader, []);
      await assert.rejects(spv.optimize(shader, ["-O9"]));
    }
    return memories.at(-1).buffer.byteLength;
  };
  assert.equal(await sizeAfter(1), await sizeAfter(500));
});
