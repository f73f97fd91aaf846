//! The page that `--report` writes. It has no script and loads nothing.

use crate::changes::{Change, PassRun};
use crate::engines::Engine;
use html_escape::encode_text;
use std::cmp::Reverse;
use std::time::Duration;

const STYLE: &str = include_str!("page.css");

pub fn html(
    title: &str,
    input_bytes: usize,
    passes: &[PassRun],
    engines: &[Engine],
    failure: Option<String>,
) -> String {
    let scale = Scale {
        bytes: passes.iter().map(|pass| pass.bytes).fold(input_bytes, usize::max),
        time: passes.iter().map(|pass| pass.time).max().unwrap_or_default(),
    };
    let sizes_before = std::iter::once(input_bytes).chain(passes.iter().map(|pass| pass.bytes));
    let rows: String =
        passes.iter().zip(sizes_before).map(|(it, before)| row(it, before, &scale)).collect();

    let title = encode_text(title);
    let output_bytes = passes.last().map_or(input_bytes, |pass| pass.bytes);
    let (growth, time) = (growth(input_bytes, output_bytes), passes.iter().map(|it| it.time).sum());
    let (time, input_bar) = (milliseconds(time), scale.size_bar(input_bytes));
    let failure = failure.map(|it| format!("<p class=\"failure\">{}</p>", encode_text(&it)));
    let (failure, engines) = (failure.unwrap_or_default(), engine_table(engines));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: spirv-opt-rs report</title>
<style>{STYLE}</style>
<h1>{title}</h1>
<p>From {input_bytes} to {output_bytes} bytes ({growth}) in {time}. Open a pass to see its changes.</p>
{failure}
<div class="row head"><span>Pass</span><span>Size afterwards</span><span></span><span>Time</span><span>Changes</span></div>
<div class="row"><span>(input)</span>{input_bar}</div>
{rows}{engines}</html>
"#
    )
}

/// The engines, slowest first.
fn engine_table(engines: &[Engine]) -> String {
    let scale = Scale {
        bytes: engines.iter().map(|engine| engine.growth.unsigned_abs()).fold(1, usize::max),
        time: engines.iter().map(|engine| engine.time).max().unwrap_or_default(),
    };
    let row = |&Engine { ref name, runs, changes, time, growth }: &Engine| {
        let share = growth.unsigned_abs() as f64 / scale.bytes as f64;
        format!(
            "<div class=\"row\"><span>{}</span>{}<span></span>{}<span>{changes} of {runs}</span></div>\n",
            encode_text(name),
            bar("size", share, &format!("{growth:+} bytes")),
            scale.time_bar(time),
        )
    };
    let mut engines: Vec<&Engine> = engines.iter().collect();
    engines.sort_by_key(|engine| Reverse(engine.time));
    let head = r#"<h2>By engine</h2>
<div class="row head"><span>Engine</span><span>Size change</span><span></span><span>Time</span><span>Steps that changed it</span></div>
"#;
    engines.into_iter().map(row).fold(head.to_owned(), |table, row| table + &row)
}

/// The values that fill a bar.
struct Scale {
    bytes: usize,
    time: Duration,
}

impl Scale {
    fn size_bar(&self, bytes: usize) -> String {
        bar("size", bytes as f64 / self.bytes as f64, &format!("{bytes} bytes"))
    }

    fn time_bar(&self, time: Duration) -> String {
        let longest = self.time.max(Duration::from_nanos(1));
        bar("time", time.div_duration_f64(longest), &milliseconds(time))
    }
}

fn bar(class: &str, share: f64, label: &str) -> String {
    format!(r#"<span class="bar {class}" style="--share:{:.1}%">{label}</span>"#, share * 100.0)
}

fn row(pass: &PassRun, bytes_before: usize, scale: &Scale) -> String {
    let growth = pass.change.as_ref().map(|_| growth(bytes_before, pass.bytes));
    let cells = format!(
        "<span>{}</span>{}<span>{}</span>{}<span>{}</span>",
        encode_text(&pass.name),
        scale.size_bar(pass.bytes),
        growth.unwrap_or_default(),
        scale.time_bar(pass.time),
        pass.change.as_ref().map_or("none".to_owned(), Change::summary),
    );
    match pass.change.as_ref().filter(|change| !change.hunks.is_empty()) {
        Some(change) => format!(
            "<details><summary class=\"row\">{cells}</summary><pre>{}</pre></details>\n",
            marked_up(&change.hunks)
        ),
        None => format!("<div class=\"row idle\">{cells}</div>\n"),
    }
}

/// One element for each run of lines with the same mark, which keeps large diffs quick to open.
fn marked_up(hunks: &str) -> String {
    let tag = |line: &str| match line.chars().next() {
        Some('-') => "del",
        Some('+') => "ins",
        Some('@') => "b",
        _ => "span",
    };
    let lines: Vec<&str> = hunks.split_inclusive('\n').collect();
    let runs = lines.chunk_by(|first, second| tag(first) == tag(second));
    runs.map(|run| format!("<{0}>{1}</{0}>", tag(run[0]), encode_text(&run.concat()))).collect()
}

fn growth(before: usize, after: usize) -> String {
    format!("{:+.1}%", 100.0 * (after as f64 - before as f64) / before as f64)
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1e3)
}
