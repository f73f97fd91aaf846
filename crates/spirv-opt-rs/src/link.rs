//! Optimizing the stages of a graphics pipeline together.

use crate::checks::INVALID_INPUT;
use crate::optimizer::contain_panics;
use crate::{Error, ErrorKind, IrContext, Optimizer, Preset, Report, Result};
use spirv_opt_passes::Pipeline;

/// What verification calls the edits that it cannot check, since they change the interfaces.
const UNCHECKED: &str = "link-stages";

impl Optimizer {
    /// Optimizes the stages of one graphics pipeline together, and gives a report for each.
    ///
    /// This optimizer's passes run on each stage, and then [`Preset::Performance`]. Outputs that
    /// are constant move into the next stage, and those that it does not read are removed with the
    /// code that computed them. The stages may come in any order, but none of the pipeline's may be
    /// missing between them, and afterwards they fit only each other.
    ///
    /// ```
    /// use spirv_opt_rs::{IrContext, Optimizer};
    ///
    /// # let vertex = std::fs::read("../../tests/shaders/pbr.vert.spv")?;
    /// # let fragment = std::fs::read("../../tests/shaders/pbr.frag.spv")?;
    /// let mut stages = [IrContext::from_bytes(&vertex)?, IrContext::from_bytes(&fragment)?];
    /// Optimizer::new().link_stages(&mut stages)?;
    /// assert!(stages[0].to_bytes()?.len() < vertex.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn link_stages(&self, stages: &mut [IrContext]) -> Result<Vec<Report>> {
        if self.options.preserve_interface || self.options.preserve_reflection {
            let cause = "linking changes the interfaces, so it cannot also preserve them";
            return Err(Error::new(ErrorKind::Usage, cause));
        }
        if self.bisect_limit.is_some() {
            let cause = "linking optimizes each stage several times, so it takes no bisect limit";
            return Err(Error::new(ErrorKind::Usage, cause));
        }
        contain_panics(|| self.link(stages))
    }

    fn link(&self, stages: &mut [IrContext]) -> Result<Vec<Report>> {
        let pipeline = Pipeline::new(stages)?;
        let first = self.clone().with_preset(Preset::Performance);
        let again = Self { passes: Vec::new(), legalizes: false, ..self.clone() }
            .with_preset(Preset::Performance);

        let mut reports =
            stages.iter_mut().map(|stage| first.run_stage(stage)).collect::<Result<Vec<_>>>()?;
        pipeline.link(stages, |index, stage| {
            absorb(&mut reports[index], again.run_stage(stage)?);
            Ok(())
        })?;
        Ok(reports)
    }

    fn run_stage(&self, stage: &mut IrContext) -> Result<Report> {
        let name: String =
            stage.entry_points().iter().map(|entry| entry.model.to_string()).collect();
        self.run(stage).map_err(|error| {
            let named = Error::new(error.kind(), format!("the {name} stage: {}", error.message()));
            let placed = error.word_offset().into_iter().fold(named, Error::at_word);
            let placed = error.step().into_iter().fold(placed, Error::in_step);
            error.pass().into_iter().fold(placed, Error::in_pass)
        })
    }
}

/// Adds to `report` the run that followed an edit by the linker.
fn absorb(report: &mut Report, later: Report) {
    report.changed = true;
    for warning in later.warnings {
        // What is wrong with the input was said by the first run.
        if !warning.starts_with(INVALID_INPUT) && !report.warnings.contains(&warning) {
            report.warnings.push(warning);
        }
    }
    if let Some(verification) = &mut report.verification
        && verification.unchecked_passes.last().is_none_or(|last| last != UNCHECKED)
    {
        verification.unchecked_passes.push(UNCHECKED.to_owned());
    }
}
