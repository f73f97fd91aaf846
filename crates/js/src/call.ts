// One call of the C API in WebAssembly: copies the arguments in and the result out.

import { errorKinds, SpirvError } from "./error.js";

type Pointer = number;

/** The functions of spirv-opt-rs.h and of module.rs. */
export interface Api {
  readonly memory: WebAssembly.Memory;
  allocate_words(count: number): Pointer;
  free_words(start: Pointer, count: number): void;
  spirv_opt_optimize(spirv: Pointer, size: number, flags: Pointer, count: number): Pointer;
  spirv_opt_validate(spirv: Pointer, size: number, flags: Pointer, count: number): Pointer;
  spirv_opt_assemble(text: Pointer, size: number, targetEnv: Pointer, options: number): Pointer;
  spirv_opt_disassemble(spirv: Pointer, size: number, options: number): Pointer;
  spirv_opt_specializer_new(
    spirv: Pointer,
    size: number,
    flags: Pointer,
    count: number,
    specializer: Pointer,
  ): Pointer;
  spirv_opt_specializer_variant(specializer: Pointer, values: Pointer, count: number): Pointer;
  spirv_opt_specializer_free(specializer: Pointer): void;
  spirv_opt_result_free(result: Pointer): void;
}

/** What a call made, and its warnings. */
export interface Output {
  readonly data: Uint8Array<ArrayBuffer>;
  readonly warnings: readonly string[];
}

/** The fields of SpirvOptResult, each of which is one word. */
const resultFields = [
  "status",
  "data",
  "size",
  "warnings",
  "warningCount",
  "message",
  "pass",
  "wordOffset",
  "line",
  "column",
] as const;
const noOffset = 0xffff_ffff;

export class Call {
  readonly #allocations: [start: Pointer, count: number][] = [];
  readonly #results: Pointer[] = [];

  constructor(readonly api: Api) {}

  /** Copies `bytes` in, with a zero after them. */
  bytes(bytes: Uint8Array): [start: Pointer, size: number] {
    const count = Math.floor(bytes.length / 4) + 1;
    // WebAssembly returns an address over 2 GiB as a negative number.
    const start = this.api.allocate_words(count) >>> 0;
    this.#allocations.push([start, count]);
    this.#view(start).set(bytes);
    return [start, bytes.length];
  }

  words(words: readonly number[]): Pointer {
    return this.bytes(new Uint8Array(Uint32Array.from(words).buffer))[0];
  }

  string(text: string): Pointer {
    if (typeof text !== "string" || text.includes("\0")) {
      throw new TypeError(`expected a string without zero characters, found ${String(text)}`);
    }
    return this.bytes(new TextEncoder().encode(text))[0];
  }

  flags(flags: readonly string[]): [start: Pointer, count: number] {
    if (!Array.isArray(flags)) {
      throw new TypeError('flags must be an array of strings, such as ["-O"]');
    }
    return [this.words(flags.map((flag) => this.string(flag))), flags.length];
  }

  wordAt(address: Pointer): number {
    return new DataView(this.api.memory.buffer).getUint32(address >>> 0, true);
  }

  /** Copies a result out, and throws if it is a failure. */
  output(result: Pointer): Output {
    this.#results.push(result);
    const field = (name: (typeof resultFields)[number]): number =>
      this.wordAt(result + 4 * resultFields.indexOf(name));
    if (field("status") !== 0) {
      const kind = errorKinds[field("status") - 1] ?? "internal";
      throw new SpirvError(kind, this.#stringAt(field("message")), {
        wordOffset: field("wordOffset") === noOffset ? undefined : field("wordOffset"),
        pass: field("pass") ? this.#stringAt(field("pass")) : undefined,
        line: field("line") || undefined,
        column: field("column") || undefined,
      });
    }
    return {
      data: this.#view(field("data")).slice(0, field("size")),
      warnings: Array.from({ length: field("warningCount") }, (_, index) =>
        this.#stringAt(this.wordAt(field("warnings") + 4 * index)),
      ),
    };
  }

  free(): void {
    for (const [start, count] of this.#allocations) this.api.free_words(start, count);
    for (const result of this.#results) this.api.spirv_opt_result_free(result);
  }

  #stringAt(start: Pointer): string {
    const bytes = this.#view(start);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** Memory from `start` on. Any call may grow the memory, which empties earlier views. */
  #view(start: Pointer): Uint8Array {
    return new Uint8Array(this.api.memory.buffer, start);
  }
}
