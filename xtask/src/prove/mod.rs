//! Proves the algebraic rules with z3, from the same data that the optimizer matches.

mod query;
mod semantics;
mod solver;
#[cfg(test)]
mod tests;
mod typing;

use anyhow::{Context, Result, bail, ensure};
use query::Query;
use solver::{Answer, Effort, Solver};
use spirv_opt_passes::algebra::{self, Licences, Rule};
use std::sync::Mutex;
use typing::{Scalar, Typed};

/// What the solver made of a rule.
#[derive(Debug, PartialEq)]
enum Verdict {
    /// It holds for every type that it applies to.
    Proved,
    /// It holds for the real numbers, which is all that its licences ask.
    ProvedOverReals,
    /// It holds for every input of 8 bits, but the solver gave up from this width on.
    Unfinished(u32),
    /// It is wrong for these types and values.
    Refuted(String),
}

pub fn run(arguments: &[String]) -> Result<()> {
    let filter = arguments.first().map_or("", String::as_str);
    let queue = Mutex::new(algebra::all().filter(|rule| rule.name.contains(filter)));
    let verdicts = Mutex::new(Vec::new());
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(rule) = next() {
                    let verdict = prove(rule).with_context(|| rule.name);
                    verdicts.lock().unwrap().push((rule.name, verdict));
                }
            });
        }
    });
    let mut verdicts = verdicts.into_inner().unwrap();
    ensure!(!verdicts.is_empty(), "no rule has '{filter}' in its name");
    verdicts.sort_by_key(|(name, _)| *name);

    let (mut proved, mut over_reals, mut unfinished, mut failed) = (0, 0, 0, 0);
    for (name, verdict) in verdicts {
        match verdict {
            Ok(Verdict::Proved) => proved += 1,
            Ok(Verdict::ProvedOverReals) => over_reals += 1,
            Ok(Verdict::Unfinished(width)) => {
                unfinished += 1;
                println!("{name}: holds for all 8-bit inputs, not proved from {width} bits on");
            }
            Ok(Verdict::Refuted(example)) => {
                failed += 1;
                println!("{name}: WRONG {example}");
            }
            Err(error) => {
                failed += 1;
                println!("{error:#}");
            }
        }
    }
    println!(
        "{proved} rules proved at every width, {over_reals} over the reals, \
         {unfinished} only checked exhaustively at 8 bits"
    );
    ensure!(failed == 0, "{failed} rules failed");
    Ok(())
}

fn prove(rule: &'static Rule) -> Result<Verdict> {
    let typed = Typed::new(rule)?;
    let is_relaxed =
        rule.needs.intersects(Licences::RECIPROCAL | Licences::REASSOCIATE | Licences::TRANSFORM);
    let floats: &[Scalar] = if is_relaxed { &[Scalar::Real] } else { &Scalar::FLOATS };
    let (mut can_apply, mut verdict) = (false, Verdict::Proved);
    let mut solver = Solver::start(Effort::Usual)?;
    for types in typed.instances(&Scalar::INTS, floats) {
        let query = Query::new(&typed, &types)?;
        // A rule whose guards contradict each other would be proved of nothing.
        can_apply = can_apply || query.can_apply(&mut solver)?;
        verdict = judge(&query, &types, &mut solver)?;
        if verdict != Verdict::Proved {
            break;
        }
    }
    if let Verdict::Unfinished(_) = verdict {
        let smallest = typed.instances(&Scalar::INTS[..1], &[Scalar::Float(8)]);
        ensure!(
            !is_relaxed && !smallest.is_empty(),
            "the solver gave up, and there is no 8-bit case"
        );
        let mut solver = Solver::start(Effort::Exhaustive)?;
        for types in smallest {
            match judge(&Query::new(&typed, &types)?, &types, &mut solver)? {
                Verdict::Proved => {}
                Verdict::Unfinished(_) => bail!("the solver gave up even at 8 bits"),
                refuted => return Ok(refuted),
            }
        }
    }
    ensure!(can_apply, "it can never apply");
    Ok(if is_relaxed && verdict == Verdict::Proved { Verdict::ProvedOverReals } else { verdict })
}

fn judge(query: &Query, types: &[Scalar], solver: &mut Solver) -> Result<Verdict> {
    Ok(match query.refute(solver)? {
        Answer::Unsat => Verdict::Proved,
        Answer::Sat(values) => Verdict::Refuted(format!("for {types:?}: {values}")),
        Answer::Unknown => {
            Verdict::Unfinished(types.iter().map(|it| it.width()).max().unwrap_or(0))
        }
    })
}
