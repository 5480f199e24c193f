//! Adds up the reports of single files, with a note for each that is left out or may be a copy.

use super::copies::InstructionCounts;
use super::plan::{Job, Plan};
use crate::intern::{Map, Set};
use crate::report::{Note, Report, Tally, Unit};
use crate::{Error, ReadError};

#[derive(Default)]
pub(super) struct Sum<'a> {
    report: Report,
    /// Listings of samples wait until all the profiles that they may have been made from are in.
    listings: Vec<(&'a Job, Report)>,
    /// The first file with each hash of its start and each weight, and its total.
    added: Map<(Option<u64>, u64), (&'a Job, Tally)>,
    failures: Vec<Error>,
}

impl<'a> Sum<'a> {
    pub(super) fn new(failures: Vec<Error>) -> Self {
        Self { failures, ..Self::default() }
    }

    pub(super) fn add(&mut self, job: &'a Job, part: Result<Report, Error>) -> Result<(), Error> {
        match part {
            Ok(part) if job.is_found_listing && part.unit == Unit::Samples => {
                self.listings.push((job, part));
            }
            Ok(part) => self.merge(job, part)?,
            Err(error) => {
                self.report.related_files.push(job.path.clone());
                self.failures.push(error);
            }
        }
        Ok(())
    }

    fn merge(&mut self, job: &'a Job, mut part: Report) -> Result<(), Error> {
        let total = part.total();
        let (first, same) =
            self.added.entry((job.head, total.weight())).or_insert((job, total.clone()));
        if first.path != job.path && *same == total && total.weight() > 0 {
            part.note(Note::SameSamples { file: job.path.clone(), other: first.path.clone() });
        }
        let mixed = |error: Error| ReadError::Content(error.to_string()).in_file(&job.path);
        self.report.merge(part).map_err(mixed)
    }

    /// The report. If it has no samples and a file failed, the first failure is the error.
    pub(super) fn finish(mut self, plan: &Plan) -> Result<Report, Error> {
        self.add_listings()?;
        let Self { mut report, mut failures, .. } = self;
        if report.total().weight() > 0 {
            // Of many processes, some may well have run nothing on a GPU.
            report.notes.retain(|note| !matches!(note, Note::NoSamples(_)));
        } else if !failures.is_empty() {
            return Err(failures.swap_remove(0));
        }
        report.notes.extend(failures.iter().map(|error| Note::LeftOut(error.to_string())));
        plan.copies.iter().for_each(|note| report.note_copy(note.clone()));
        // A thread trace has a database beside it, which is no rank.
        if report.unit == Unit::Samples {
            report.notes.extend(plan.unread.iter().cloned());
        }
        Ok(report)
    }

    /// Adds the listings of other runs, and leaves out those that were made from the profiles.
    fn add_listings(&mut self) -> Result<(), Error> {
        let listings = std::mem::take(&mut self.listings);
        let mut is_made_from = vec![false; listings.len()];
        if !listings.is_empty() && self.report.unit == Unit::Samples {
            let counts = InstructionCounts::of(&self.report);
            let mut weights: Set<_> = self.added.keys().map(|&(_, weight)| weight).collect();
            weights.insert(self.report.total().weight());
            for (is_made_from, (job, listing)) in is_made_from.iter_mut().zip(&listings) {
                // One that lies with the profiles may be of only some of their ranks or kernels.
                let fits =
                    job.was_found_with_profiles || weights.contains(&listing.total().weight());
                *is_made_from = fits && counts.include(&InstructionCounts::of(listing));
            }
        }
        let by = self.report.files.first().cloned();
        for ((job, listing), is_made_from) in listings.into_iter().zip(is_made_from) {
            match &by {
                Some(by) if is_made_from && listing.total().weight() > 0 => {
                    self.report
                        .note_copy(Note::Superseded { file: job.path.clone(), by: by.clone() });
                }
                _ => self.merge(job, listing)?,
            }
        }
        Ok(())
    }
}

impl Report {
    /// Says that a copy is left out, and keeps exports from replacing it.
    fn note_copy(&mut self, note: Note) {
        if let Note::Superseded { file, .. } | Note::Backup { file, .. } = &note {
            self.related_files.push(file.clone());
        }
        self.note(note);
    }
}
