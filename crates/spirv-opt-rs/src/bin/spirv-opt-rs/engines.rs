//! What each engine costs and gains over all its steps, for `--report`.

use std::time::Duration;

/// The sums over the steps of one name.
#[derive(Default)]
pub struct Engine {
    pub name: String,
    pub runs: usize,
    /// How many of the runs changed the module.
    pub changes: usize,
    pub time: Duration,
    /// The bytes that it added, less those that it removed.
    pub growth: isize,
}

/// The engines, in the order of their first steps.
#[derive(Default)]
pub struct Engines(pub Vec<Engine>);

impl Engines {
    /// Counts a step. It has a `growth` if it changed the module.
    pub fn add(&mut self, name: &str, time: Duration, growth: Option<isize>) {
        let index = self.0.iter().position(|engine| engine.name == name).unwrap_or_else(|| {
            self.0.push(Engine { name: name.to_owned(), ..Engine::default() });
            self.0.len() - 1
        });
        let engine = &mut self.0[index];
        engine.runs += 1;
        engine.changes += usize::from(growth.is_some());
        engine.time += time;
        engine.growth += growth.unwrap_or(0);
    }
}
