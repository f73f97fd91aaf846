//! The command line and the library, as their users meet them.

mod bad_input;
mod batch;
mod diff;
mod flags;
mod forms;
mod library;
mod link;
mod outputs;
mod sandbox;
mod steps;
#[cfg(target_os = "linux")]
mod system;
mod tools;
mod validator;
