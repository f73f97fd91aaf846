/** In the order of the C API's statuses, which start at 1. */
export const errorKinds = [
  "malformed",
  "unknown",
  "invalid",
  "limit",
  "usage",
  "refused",
  "inconsistent",
  "miscompiled",
  "internal",
  "syntax",
] as const;

/** Why a call failed. Later releases may add kinds. */
export type ErrorKind = (typeof errorKinds)[number];

/** Where a call failed, as far as that is known. */
export interface Place {
  /** The place in a module, in words from its start. */
  readonly wordOffset?: number | undefined;
  /** The pass at fault. */
  readonly pass?: string | undefined;
  /** The line in assembly, from 1. */
  readonly line?: number | undefined;
  /** The column in assembly, in characters from 1. */
  readonly column?: number | undefined;
}

/** A failure, with its kind and its place. */
export class SpirvError extends Error {
  override readonly name = "SpirvError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly place: Place = {},
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
