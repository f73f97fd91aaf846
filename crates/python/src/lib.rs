//! `spirv_opt_rs._native`, which the typed Python package wraps. Every job runs without the GIL.

#![cfg(feature = "extension")]

use pyo3::prelude::*;
use spirv_opt_bind::{self as bind, Failure, Style};

pyo3::import_exception!(spirv_opt_rs._errors, Error);

/// What a job made, and its warnings.
type Warned<T> = PyResult<(T, Vec<String>)>;

fn detached<T: Send>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T, Failure> + Send,
) -> PyResult<T> {
    py.detach(job).map_err(|Failure { kind, message, word_offset, pass, position }| {
        let (line, column) = position.unzip();
        let kind = format!("{kind:?}").to_lowercase();
        Error::new_err((message, kind, word_offset, pass, line, column))
    })
}

fn borrowed(flags: &[String]) -> Vec<&str> {
    flags.iter().map(String::as_str).collect()
}

#[pyfunction]
fn optimize(py: Python<'_>, module: &[u8], flags: Vec<String>) -> Warned<Vec<u8>> {
    let output = detached(py, || bind::optimize(module, &borrowed(&flags)))?;
    Ok((output.value, output.warnings))
}

#[pyfunction]
fn validate(py: Python<'_>, module: &[u8], flags: Vec<String>) -> PyResult<()> {
    detached(py, || bind::validate(module, &borrowed(&flags)))
}

#[pyfunction]
fn assemble(
    py: Python<'_>,
    text: &str,
    target_env: Option<&str>,
    keep_numeric_ids: bool,
) -> PyResult<Vec<u8>> {
    detached(py, || bind::assemble(text, target_env, keep_numeric_ids))
}

#[pyfunction]
fn disassemble(
    py: Python<'_>,
    module: &[u8],
    raw_ids: bool,
    indent: bool,
    header: bool,
) -> PyResult<String> {
    detached(py, || bind::disassemble(module, Style { raw_ids, indent, header }))
}

#[pyclass(frozen, module = "spirv_opt_rs._native")]
struct Prepared(bind::Specializer);

#[pymethods]
impl Prepared {
    fn variant(&self, py: Python<'_>, values: Vec<(u32, String)>) -> Warned<Vec<u8>> {
        let values: Vec<(u32, &str)> =
            values.iter().map(|(spec_id, literal)| (*spec_id, literal.as_str())).collect();
        let output = detached(py, || self.0.variant(&values))?;
        Ok((output.value, output.warnings))
    }
}

#[pyfunction]
fn prepare(py: Python<'_>, module: &[u8], flags: Vec<String>) -> Warned<Prepared> {
    let output = detached(py, || bind::Specializer::new(module, &borrowed(&flags)))?;
    Ok((Prepared(output.value), output.warnings))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Prepared, assemble, disassemble, optimize, prepare, validate};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
