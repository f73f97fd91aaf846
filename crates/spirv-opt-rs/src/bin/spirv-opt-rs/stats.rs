//! Sizes and times, for `--stats` and `--time-report`.

use crate::command::StatsFormat;
use crate::common::terminal;
use serde_json::{Value, json};
use std::time::Duration;

/// A pass's name, and the time that it took.
pub type PassTime = (String, Duration);

/// What was measured on one module. Sizes are those of the binary form, in bytes.
pub struct Measured {
    pub before: usize,
    pub after: usize,
    pub passes: Vec<PassTime>,
}

/// What became of one input.
pub struct Record {
    pub input: String,
    pub output: String,
    pub outcome: anyhow::Result<Measured>,
}

pub fn render(format: StatsFormat, records: &[Record]) -> String {
    match format {
        StatsFormat::Table => table(records),
        StatsFormat::Json => format!("{:#}\n", document(records)),
    }
}

pub fn time_table(passes: &[PassTime]) -> String {
    let rows =
        passes.iter().map(|(name, time)| format!("{:10.3}  {name}\n", time.as_secs_f64() * 1e3));
    format!("{:>10}  pass\n{}", "ms", rows.collect::<String>())
}

/// The sums over the modules that succeeded, with each pass listed once.
pub fn total(records: &[Record]) -> Measured {
    let mut total = Measured { before: 0, after: 0, passes: Vec::new() };
    for measured in records.iter().flat_map(|record| &record.outcome) {
        total.before += measured.before;
        total.after += measured.after;
        for (name, time) in &measured.passes {
            match total.passes.iter_mut().find(|(known, _)| known == name) {
                Some((_, sum)) => *sum += *time,
                None => total.passes.push((name.clone(), *time)),
            }
        }
    }
    total
}

fn table(records: &[Record]) -> String {
    let row = |name: &str, &Measured { before, after, .. }: &Measured| {
        let percent = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
        format!("{before:10} {after:10} {percent:+7.1}%  {}\n", terminal::name(name))
    };
    let mut text = format!("{:>10} {:>10} {:>8}  module\n", "bytes in", "bytes out", "change");
    text.extend(records.iter().filter_map(|it| Some(row(&it.input, it.outcome.as_ref().ok()?))));
    let total = total(records);
    if records.len() > 1 {
        text += &row("total", &total);
    }
    if total.passes.is_empty() { text } else { text + "\n" + &time_table(&total.passes) }
}

fn document(records: &[Record]) -> Value {
    let fields = |measured: &Measured| {
        let pass = |(name, time): &PassTime| json!({ "name": name, "seconds": time.as_secs_f64() });
        json!({
            "bytes_before": measured.before,
            "bytes_after": measured.after,
            "passes": measured.passes.iter().map(pass).collect::<Value>(),
        })
    };
    let module = |record: &Record| match &record.outcome {
        Ok(measured) => {
            let mut module = fields(measured);
            module["input"] = json!(record.input);
            module["output"] = json!(record.output);
            module
        }
        Err(error) => json!({ "input": record.input, "error": format!("{error:#}") }),
    };
    json!({ "modules": records.iter().map(module).collect::<Value>(), "total": fields(&total(records)) })
}
