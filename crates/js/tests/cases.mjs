// The tests that run both in Node and in a browser. Each gets the package, and a function that
// loads a file. tests/dist/test_javascript.py lays the files out.

function same(actual, expected) {
  const [left, right] = [JSON.stringify(actual), JSON.stringify(expected)];
  if (left !== right) throw new Error(`${left?.slice(0, 200)} is not ${right?.slice(0, 200)}`);
}

function sameBytes(actual, expected) {
  same(actual.constructor.name, "Uint8Array");
  same([...actual], [...expected]);
}

function failure(promise) {
  return promise.then(
    () => Promise.reject(new Error("it did not fail")),
    (error) => error,
  );
}

export const cases = {
  async "gives the bytes of the program"(spv, load) {
    const names = "cull.comp matmul.comp pbr.frag pbr.vert raymarch.frag tonemap.frag".split(" ");
    const check = async (name) =>
      sameBytes(
        await spv.optimize(await load(`${name}.spv`), ["-O"]),
        await load(`${name}.spv-O.spv`),
      );
    await Promise.all(names.map(check));
  },

  async "takes a buffer, words or a view, as they were at the call"(spv, load) {
    const shader = await load("matmul.comp.spv");
    const padded = Uint8Array.of(0, ...shader, 0);
    const forms = [shader.buffer, new Uint32Array(shader.buffer), padded.subarray(1, -1)];
    const outputs = Promise.all(forms.map((form) => spv.optimize(form, [])));
    padded.fill(0);
    for (const output of await outputs) sameBytes(output, shader);
  },

  async "refuses wrong types"(spv, load) {
    const shader = await load("matmul.comp.spv");
    for (const args of [[shader, "-O"], [shader, [1]], [shader, ["-O\0s"]], [8, []], [shader]]) {
      same((await failure(spv.optimize(...args))).name, "TypeError");
    }
  },

  async "gives errors a kind and a place"(spv, load) {
    const shader = await load("matmul.comp.spv");
    const cut = await failure(spv.optimize(shader.subarray(0, 24), ["-O"]));
    same(
      [cut instanceof spv.SpirvError, cut.kind, cut.place],
      [true, "malformed", { wordOffset: 5 }],
    );
    same(cut.message.startsWith("word 5: the module is cut off"), true);
    const refused = await failure(spv.optimize(shader, ["--analyze-live-input"]));
    same([refused.kind, refused.place], ["refused", { pass: "analyze-live-input" }]);
    const typo = await failure(spv.assemble("OpNop\n  OpNope"));
    same([typo.kind, typo.place], ["syntax", { line: 2, column: 3 }]);
    same((await failure(spv.optimize(shader, ["-O9"]))).kind, "usage");
  },

  async "hands over warnings"(spv, load) {
    const warnings = [];
    await spv.optimize(await load("matmul.comp.spv"), ["--set-spec-const-default-value=8:1 9:1"], {
      onWarning: (message) => warnings.push(message),
    });
    same(
      warnings,
      [8, 9].map((id) => `there is no specialization constant ${id}`),
    );
  },

  async verifies(spv, load) {
    const onWarning = (message) => same(message, "no warning");
    const output = await spv.optimize(await load("cull.comp.spv"), ["-O", "--verify"], {
      onWarning,
    });
    sameBytes(output, await load("cull.comp.spv-O.spv"));
  },

  async validates(spv, load) {
    const shader = await load("matmul.comp.spv");
    await spv.validate(shader, ["--target-env=vulkan1.1"]);
    same((await failure(spv.validate(shader, ["--target-env=vulkan1.0"]))).kind, "invalid");
  },

  async "assembles and disassembles"(spv) {
    const [text, bare] = [
      '%7 = OpString "größe"\n',
      { rawIds: true, indent: false, header: false },
    ];
    same(await spv.disassemble(await spv.assemble(text), bare), text);
    const module = await spv.assemble(text, { targetEnv: "vulkan1.1", keepNumericIds: false });
    same(/Version: 1\.3.* {2}%1 = /s.test(await spv.disassemble(module)), true);
  },

  async specializes(spv, load) {
    const specializer = await spv.Specializer.create(await load("matmul.comp.spv"));
    for (const values of [{ 0: 2 }, { 0: 2n }, { 0: "0x2" }, new Map([[0, 2]])]) {
      sameBytes(await specializer.variant(values), await load("variant.spv"));
    }
    for (const values of [{ 0: 0.5 }, { 9: 1 }, { ACTIVATION: 1 }]) {
      same((await failure(specializer.variant(values))).kind, "usage");
    }
  },
};
