//! Runs z3.

use anyhow::{Context, Result, bail, ensure};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

/// Splitting into cases and multiplying out settle what would take a search for ever, such as a
/// division by any power of two, or distributivity.
const STRATEGY: &str = "(then (repeat (or-else split-clause skip)) solve-eqs \
                        (using-params simplify :som true) default)";

pub enum Answer {
    /// With the values that were asked for.
    Sat(String),
    Unsat,
    Unknown,
}

/// How many conflicts the solver may meet. Unlike a time limit, that gives the same verdicts on a
/// busy machine.
#[derive(Clone, Copy)]
pub enum Effort {
    Usual = 10_000,
    Exhaustive = 1_000_000,
}

/// One process. Starting it takes longer than most questions do.
pub struct Solver {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start(effort: Effort) -> Result<Self> {
        // The time limit only ends a search that counts no conflicts.
        let mut process = Command::new("z3")
            .args(["-in", "-T:900"])
            .args(["sat", "smt"].map(|engine| format!("{engine}.max_conflicts={}", effort as u32)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run z3")?;
        let input = process.stdin.take().context("z3 has no input")?;
        let output = BufReader::new(process.stdout.take().context("z3 has no output")?);
        Ok(Self { process, input, output })
    }

    /// Whether the assertions of `script` can hold, and if so with which values of `shown`.
    pub fn solve(&mut self, script: &str, shown: &str) -> Result<Answer> {
        // An error in the script comes before the answer, so it is never taken for one.
        let answer = match &*self.ask(&format!("(push)\n{script}\n(check-sat-using {STRATEGY})"))? {
            "sat" => Answer::Sat(self.ask(&format!("(get-value ({shown}))"))?),
            "unsat" => Answer::Unsat,
            "unknown" => Answer::Unknown,
            other => bail!("z3 says: {other}"),
        };
        writeln!(self.input, "(pop)")?;
        Ok(answer)
    }

    /// What z3 prints for `commands`, on one line.
    fn ask(&mut self, commands: &str) -> Result<String> {
        writeln!(self.input, "{commands}\n(echo \"done\")")?;
        let mut reply = String::new();
        while !reply.ends_with("done\n") {
            ensure!(self.output.read_line(&mut reply)? > 0, "z3 stopped: {reply}");
        }
        Ok(reply.trim_end_matches("done\n").split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
