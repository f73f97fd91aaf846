// Instantiates the module with no imports at all: it has no clock, thread or file to use.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {});
process.exitCode = instance.exports.main(0, 0);
console.log(process.exitCode === 0 ? "-O gives the native bytes" : "-O gives other bytes");
