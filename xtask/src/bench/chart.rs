//! A bar chart of time and size.

use super::{Comparison, PROGRAMS};
use html_escape::encode_text;

const WIDTH: f64 = 720.0;
const MARGIN: f64 = 16.0;
const LABEL_WIDTH: f64 = 200.0;
const LONGEST_BAR: f64 = 410.0;
const ROW_HEIGHT: f64 = 26.0;
const OUR_COLOR: &str = "#d9622b";
const OTHER_COLOR: &str = "#8b98a5";

pub fn svg(comparison: &Comparison<'_>) -> String {
    let mut times: Vec<_> =
        PROGRAMS.iter().map(|it| (it.0, comparison.total(*it).cost.cpu_seconds)).collect();
    times.push(("spirv-opt-rs, one batch", comparison.batches[0].1.cpu_seconds));
    let [reference, _, ours] = PROGRAMS.map(|it| (it.0, comparison.total(it).output_bytes as f64));
    let sizes = [("input", comparison.input_bytes() as f64), reference, ours];

    let mut chart = Chart { elements: String::new(), baseline: 0.0 };
    let subject = format!("{} on {} shaders", comparison.flags, comparison.rows.len());
    chart.panel(&format!("CPU time of {subject}"), &times, |seconds| match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    });
    chart.panel("Total size", &sizes, |bytes| match bytes {
        ..1e6 => format!("{:.1} KB", bytes / 1e3),
        _ => format!("{:.2} MB", bytes / 1e6),
    });
    let Chart { elements, baseline: height } = chart;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
{elements}</svg>
"##
    )
}

struct Chart {
    elements: String,
    /// Where the last line of text stands.
    baseline: f64,
}

impl Chart {
    fn panel(&mut self, title: &str, bars: &[(&str, f64)], spell: fn(f64) -> String) {
        self.baseline += ROW_HEIGHT;
        self.text(MARGIN, r#" font-weight="bold""#, title);
        let largest = bars.iter().map(|(_, value)| *value).fold(0.0, f64::max);
        for &(name, value) in bars {
            self.baseline += ROW_HEIGHT;
            let (left, top) = (MARGIN + LABEL_WIDTH, self.baseline - 14.0);
            let length = (LONGEST_BAR * value / largest).max(1.0);
            let color = if name.starts_with("spirv-opt-rs") { OUR_COLOR } else { OTHER_COLOR };
            self.text(MARGIN, "", name);
            self.elements += &format!(
                "<rect x=\"{left}\" y=\"{top}\" width=\"{length:.1}\" height=\"18\" fill=\"{color}\"/>\n"
            );
            self.text(left + length + 6.0, "", &spell(value));
        }
        self.baseline += MARGIN;
    }

    fn text(&mut self, x: f64, attributes: &str, text: &str) {
        let (y, text) = (self.baseline, encode_text(text));
        self.elements += &format!("<text x=\"{x:.1}\" y=\"{y}\"{attributes}>{text}</text>\n");
    }
}
