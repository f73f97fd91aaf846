// A SPIR-V optimizer, validator and assembler, with the flags of spirv-opt.

import type { Api, Call, Output } from "./call.js";
import { SpirvError } from "./error.js";
import { isSound, withCall } from "./instance.js";

export { type ErrorKind, type Place, SpirvError } from "./error.js";

/** The contents of a .spv file, as bytes or as words. */
export type Module = ArrayBuffer | ArrayBufferView;

/** The value of a specialization constant. A string is a literal as in assembly. */
export type SpecValue = boolean | number | bigint | string;

export interface WarningOptions {
  /** Gets each warning. By default they go to `console.warn`. */
  readonly onWarning?: (message: string) => void;
}

export interface AssembleOptions {
  /**
   * The module gets the newest version that this environment accepts, such as `vulkan1.2`.
   * By default the version comes from a `; Version:` comment, or is the latest.
   */
  readonly targetEnv?: string;
  /** Whether `%7` is id 7, which is the default. Otherwise ids are numbered as they appear. */
  readonly keepNumericIds?: boolean;
}

export interface DisassembleOptions {
  /** Whether to write every id as its number. By default they get names. */
  readonly rawIds?: boolean;
  /** Whether to align the opcodes, which is the default. */
  readonly indent?: boolean;
  /** Whether to start with the header, as comments, which is the default. */
  readonly header?: boolean;
}

/** The options of spirv-opt-rs.h. */
const bits = { renumberIds: 1, rawIds: 2, noIndent: 4, noHeader: 8 } as const;

/** Runs the pass flags and settings of spirv-opt-rs, such as `["-O", "--strip-debug"]`. */
export async function optimize(
  module: Module,
  flags: readonly string[],
  options: WarningOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = snapshot(module);
  const output = await withCall((call) =>
    call.output(call.api.spirv_opt_optimize(...call.bytes(bytes), ...call.flags(flags))),
  );
  return warned(output, options);
}

/** Rejects unless the module is valid under flags of spirv-val, such as `--target-env=ENV`. */
export async function validate(module: Module, flags: readonly string[] = []): Promise<void> {
  const bytes = snapshot(module);
  await withCall((call) =>
    call.output(call.api.spirv_opt_validate(...call.bytes(bytes), ...call.flags(flags))),
  );
}

/** The module in `text`. */
export async function assemble(
  text: string,
  { targetEnv, keepNumericIds = true }: AssembleOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  if (typeof text !== "string") throw new TypeError("the assembly must be a string");
  const [bytes, options] = [new TextEncoder().encode(text), keepNumericIds ? 0 : bits.renumberIds];
  return withCall((call) => {
    const env = targetEnv === undefined ? 0 : call.string(targetEnv);
    return call.output(call.api.spirv_opt_assemble(...call.bytes(bytes), env, options)).data;
  });
}

/** The module as assembly. It need not be valid. */
export async function disassemble(
  module: Module,
  { rawIds = false, indent = true, header = true }: DisassembleOptions = {},
): Promise<string> {
  const bytes = snapshot(module);
  const options =
    (rawIds ? bits.rawIds : 0) | (indent ? 0 : bits.noIndent) | (header ? 0 : bits.noHeader);
  const output = await withCall((call) =>
    call.output(call.api.spirv_opt_disassemble(...call.bytes(bytes), options)),
  );
  return new TextDecoder().decode(output.data);
}

/** A specializer of the C API, and the instance that holds it. */
interface Handle {
  readonly api: Api;
  readonly pointer: number;
}

const finalizer = new FinalizationRegistry<Handle>(({ api, pointer }) => {
  if (isSound(api)) api.spirv_opt_specializer_free(pointer);
});

/** A shader that is prepared once, and then gives a variant for each set of values. */
export class Specializer {
  readonly #bytes: Uint8Array;
  readonly #flags: readonly string[];
  #handle: Handle | undefined;

  private constructor(bytes: Uint8Array, flags: readonly string[]) {
    this.#bytes = bytes;
    this.#flags = flags;
  }

  /** Runs `flags` once. The `--preserve` flags and `--strict-float` hold for every variant. */
  static async create(
    module: Module,
    flags: readonly string[] = [],
    options: WarningOptions = {},
  ): Promise<Specializer> {
    const specializer = new Specializer(snapshot(module), flags.slice());
    warned(await withCall((call) => specializer.#prepare(call)), options);
    return specializer;
  }

  /** Fixes every specialization constant, at its default unless `values` has its SpecId. */
  async variant(
    values: Readonly<Record<number, SpecValue>>,
    options: WarningOptions = {},
  ): Promise<Uint8Array<ArrayBuffer>> {
    const entries = values instanceof Map ? [...values] : Object.entries(values);
    const output = await withCall((call) => {
      // A trap in another call takes the instance with it.
      const { pointer } = this.#handle?.api === call.api ? this.#handle : this.#prepare(call);
      const words = entries.flatMap(([key, value]) => [specId(key), call.string(literal(value))]);
      const array = call.words(words);
      return call.output(call.api.spirv_opt_specializer_variant(pointer, array, entries.length));
    });
    return warned(output, options);
  }

  #prepare(call: Call): Output & Handle {
    const [module, flags] = [call.bytes(this.#bytes), call.flags(this.#flags)];
    const place = call.words([0]);
    const output = call.output(call.api.spirv_opt_specializer_new(...module, ...flags, place));
    this.#handle = { api: call.api, pointer: call.wordAt(place) };
    finalizer.register(this, this.#handle);
    return { ...output, ...this.#handle };
  }
}

/** A copy, since the caller may reuse the buffer before the promise settles. */
function snapshot(module: Module): Uint8Array {
  if (ArrayBuffer.isView(module)) {
    return new Uint8Array(module.buffer, module.byteOffset, module.byteLength).slice();
  }
  if (module instanceof ArrayBuffer) return new Uint8Array(module).slice();
  throw new TypeError("a module must be an ArrayBuffer or a typed array");
}

function specId(key: string | number): number {
  const id = Number(key) >>> 0;
  if (String(id) !== String(key)) throw new SpirvError("usage", `"${key}" is not a SpecId`);
  return id;
}

function literal(value: SpecValue): string {
  return Object.is(value, -0) ? "-0" : String(value);
}

function warned(
  output: Output,
  { onWarning = console.warn }: WarningOptions,
): Uint8Array<ArrayBuffer> {
  for (const warning of output.warnings) onWarning(warning);
  return output.data;
}
