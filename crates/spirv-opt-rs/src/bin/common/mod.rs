//! What all the programs use: loading modules, explaining misuse, and the standard streams.

mod format;
mod hex;
mod input;
pub mod misuse;
pub mod read;
pub mod terminal;

pub use format::Format;
pub use input::Source;
