//! Proves that each place which a kernel updates has one *owner*: no two work-items update it with no barrier between.
//!
//! The proof supposes that two updates have the same address, and goes through its [digits](super::digits) from the
//! highest, showing each to be equal. It succeeds when the equal digits name one work-item. Updates whose addresses lie
//! in ranges apart are compared no further.

use rustc_hash::FxHashSet;

use super::Prover;
use super::digits::{Footprint, Name, Number};
use super::search::Interval;
use super::terms::Term;
use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{Kernel, Space};

/// One of the updates that may meet.
#[derive(Clone)]
struct Suspect<'f> {
    footprint: &'f Footprint,
    /// Its address, or a dividend that the address has given back.
    number: &'f Number,
    /// What it calls each value that has been shown equal.
    equal: Vec<Option<Name>>,
}

/// How far the comparison of some suspects has come.
#[derive(Clone, Copy)]
struct Progress {
    /// The position of the next digit.
    digit: usize,
    /// Whether the digit before it could not be shown equal, and now counts as part of it.
    is_merged: bool,
    /// Whether the suspects lie between the same two barriers of one group.
    is_in_phase: bool,
    given: Term,
}

struct Comparison<'c, 'p> {
    prover: &'c mut Prover<'p>,
    is_local: bool,
    owned: &'c mut FxHashSet<usize>,
}

/// The keys of the updates whose places have one owner. The guard gets the conditions for that.
pub fn owned(prover: &mut Prover, kernel: &Kernel, mut footprints: Vec<Footprint>) -> FxHashSet<usize> {
    let mut owned = FxHashSet::default();
    footprints.sort_by_key(|footprint| footprint.object);
    for of_object in footprints.chunk_by(|a, b| a.object == b.object) {
        let given = of_object.iter().fold(Term::TRUE, |all, one| prover.terms.both(all, one.given));
        let suspects =
            of_object.iter().map(|footprint| Suspect { footprint, number: &footprint.address, equal: Vec::new() });
        let is_local = kernel.objects[of_object[0].object].space() == Space::Local;
        let progress = Progress { digit: 0, is_merged: false, is_in_phase: false, given };
        if prover.terms.holds(given) {
            Comparison { prover, is_local, owned: &mut owned }.compare(suspects.collect(), progress);
        }
    }
    owned
}

impl Suspect<'_> {
    /// Of the number from this digit down.
    fn window(&self, digit: usize) -> Interval {
        digit.checked_sub(1).map_or(self.number.whole, |above| self.number.digits[above].below)
    }
}

impl<'f> Comparison<'_, '_> {
    fn compare(&mut self, mut suspects: Vec<Suspect<'f>>, progress: Progress) {
        // A grid that happens to be flat is the last resort, since the next launch's may not be.
        let is_ahead = |name| suspects[0].number.digits[progress.digit..].iter().any(|digit| digit.name == Some(name));
        if let Some(condition) = self.same_work_item(&suspects, &is_ahead) {
            return self.succeed(&suspects, progress, condition);
        }
        let next = Progress { digit: progress.digit + 1, is_merged: false, ..progress };
        if let Some(condition) = self.equal_digits(&suspects, progress.digit) {
            for suspect in &mut suspects {
                suspect.equal.push(suspect.number.digits[progress.digit].name.filter(|_| !progress.is_merged));
            }
            let next = self.given(next, condition);
            self.compare(suspects, next);
        } else if let Some((clusters, condition)) = self.clusters(&suspects, progress) {
            let progress = self.given(progress, condition);
            clusters.into_iter().for_each(|cluster| self.compare(cluster, progress));
        } else if let Some(condition) = self.merges_with_next(&suspects, progress.digit) {
            let next = self.given(Progress { is_merged: true, ..next }, condition);
            self.compare(suspects, next);
        } else {
            self.after_the_digits(suspects, progress);
        }
    }

    fn after_the_digits(&mut self, mut suspects: Vec<Suspect<'f>>, progress: Progress) {
        let anew = Progress { digit: 0, is_merged: false, ..progress };
        if let Some(condition) = self.same_work_item(&suspects, &|_| false) {
            self.succeed(&suspects, progress, condition);
        } else if let Some(condition) = self.undo_division(&mut suspects) {
            let anew = self.given(anew, condition);
            self.compare(suspects, anew);
        } else if let Some(at) = suspects.iter().position(|suspect| !self.prover.terms.holds(suspect.footprint.path))
            && let is_unreached = self.prover.terms.not(suspects[at].footprint.path)
            && self.prover.terms.holds(is_unreached)
        {
            let progress = self.given(progress, is_unreached);
            self.succeed(&[suspects.remove(at)], progress, Term::TRUE);
            if !suspects.is_empty() {
                self.compare(suspects, progress);
            }
        } else if let Some(condition) = self.same_group(&suspects).filter(|_| !progress.is_in_phase) {
            let anew = self.given(Progress { is_in_phase: true, ..anew }, condition);
            suspects.sort_by_key(|suspect| suspect.footprint.phase);
            for phase in suspects.chunk_by(|a, b| a.footprint.phase == b.footprint.phase) {
                // Two updates can lie on either side of a loop's end, and so differ in what is fixed.
                let restart = |Suspect { footprint, equal, .. }: Suspect<'f>| Suspect {
                    footprint,
                    number: if phase.len() == 1 { &footprint.in_phase } else { &footprint.address },
                    equal,
                };
                self.compare(phase.iter().cloned().map(restart).collect(), anew);
            }
        }
    }

    fn given(&mut self, progress: Progress, condition: Term) -> Progress {
        Progress { given: self.prover.terms.both(progress.given, condition), ..progress }
    }

    fn succeed(&mut self, suspects: &[Suspect], progress: Progress, condition: Term) {
        self.prover.required.extend([progress.given, condition]);
        self.owned.extend(suspects.iter().map(|suspect| suspect.footprint.key));
    }

    fn if_holds(&self, condition: Term) -> Option<Term> {
        self.prover.terms.holds(condition).then_some(condition)
    }

    fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Option<Term> {
        let all = conditions.into_iter().fold(Term::TRUE, |all, one| self.prover.terms.both(all, one));
        self.if_holds(all)
    }

    fn hull(&mut self, intervals: impl Iterator<Item = Interval>) -> Option<Interval> {
        let terms = &mut self.prover.terms;
        intervals.reduce(|(low, high), (least, most)| (terms.min(low, least), terms.max(high, most)))
    }

    /// The condition under which all suspects have the same value for a name.
    fn same(&mut self, suspects: &[Suspect], name: Name, may_be_constant: bool) -> Option<Term> {
        let mut shown = 0..suspects[0].equal.len();
        if shown.any(|at| suspects.iter().all(|suspect| suspect.equal[at] == Some(name))) {
            return Some(Term::TRUE);
        }
        let range =
            |suspect: &Suspect| suspect.footprint.ranges.iter().find(|(of, _)| *of == name).map(|(_, range)| *range);
        let ranges: Vec<_> = suspects.iter().map(range).collect::<Option<_>>().filter(|_| may_be_constant)?;
        let (low, high) = self.hull(ranges.into_iter())?;
        let is_one_value = self.prover.terms.sub(low, high);
        self.if_holds(is_one_value)
    }

    fn same_work_item(&mut self, suspects: &[Suspect], is_ahead: &dyn Fn(Name) -> bool) -> Option<Term> {
        let (is_local, takes_group) = (self.is_local, self.prover.takes_group);
        let mut along_each = Vec::new();
        for along in 0..3 {
            let mut same = |id| self.same(suspects, Name::Id(id, along), !is_ahead(Name::Id(id, along)));
            let by_group =
                takes_group.then(|| Some([same(Id::Local)?, if is_local { Term::TRUE } else { same(Id::Group)? }]));
            along_each.extend(same(Id::Global).map(|condition| [condition; 2]).or(by_group.flatten())?);
        }
        self.all(along_each)
    }

    fn same_group(&mut self, suspects: &[Suspect]) -> Option<Term> {
        if self.is_local {
            return Some(Term::TRUE);
        }
        let along_each: Option<Vec<_>> =
            (0..3).map(|along| self.same(suspects, Name::Id(Id::Group, along), true)).collect();
        along_each.filter(|_| self.prover.takes_group).and_then(|conditions| self.all(conditions))
    }

    /// The weight that all suspects give this digit, and the condition for that.
    fn common_weight(&mut self, suspects: &[Suspect], at: usize) -> Option<(Term, Term)> {
        let first = suspects[0].number.digits.get(at)?;
        let are_equal = suspects.iter().map(|suspect| {
            let digit = suspect.number.digits.get(at).filter(|digit| digit.is_negative == first.is_negative)?;
            Some(self.prover.terms.equal(digit.weight, first.weight))
        });
        let are_equal: Vec<_> = are_equal.collect::<Option<_>>()?;
        Some((first.weight, self.all(are_equal)?))
    }

    fn equal_digits(&mut self, suspects: &[Suspect], at: usize) -> Option<Term> {
        let (weight, is_common) = self.common_weight(suspects, at)?;
        let ((low, high), terms) =
            (self.hull(suspects.iter().map(|suspect| suspect.window(at + 1)))?, &mut self.prover.terms);
        let ceiling = terms.add(low, weight);
        let room = terms.sub(ceiling, high).plus(-1);
        self.all([is_common, room, weight.plus(-1)])
    }

    /// As in `(a + b) * n + col`, where `col` can be recovered although `a` and `b` cannot.
    fn merges_with_next(&mut self, suspects: &[Suspect], at: usize) -> Option<Term> {
        let (weight, is_common) = self.common_weight(suspects, at)?;
        let (next, is_next_common) = self.common_weight(suspects, at + 1)?;
        let divides = self.prover.terms.divides(next, weight);
        self.all([is_common, is_next_common, divides])
    }

    /// Sorts the suspects into two or more sets whose numbers lie apart.
    fn clusters(&mut self, suspects: &[Suspect<'f>], progress: Progress) -> Option<(Vec<Vec<Suspect<'f>>>, Term)> {
        let (mut sorted, at) = (suspects.to_vec(), Some(progress.digit).filter(|_| !progress.is_merged)?);
        sorted.sort_by_key(|suspect| self.prover.terms.sample(suspect.window(at).0));
        let (mut clusters, mut gaps) = (Vec::<Vec<Suspect>>::new(), Vec::new());
        // The highest end of the finished clusters, and of all suspects so far.
        let (mut finished, mut highest) = (None, None::<Term>);
        for suspect in sorted {
            let ((low, high), terms) = (suspect.window(at), &mut self.prover.terms);
            let gap = highest.map(|highest| terms.sub(low, highest).plus(-1));
            if gap.is_none_or(|gap| terms.holds(gap)) {
                clusters.push(Vec::new());
                finished = highest;
            }
            gaps.extend(finished.map(|finished| terms.sub(low, finished).plus(-1)));
            highest = Some(highest.map_or(high, |highest| terms.max(highest, high)));
            clusters.last_mut()?.push(suspect);
        }
        let condition = self.all(gaps).filter(|_| clusters.len() > 1)?;
        Some((clusters, condition))
    }

    /// Goes on with a dividend whose parts are all equal.
    fn undo_division(&mut self, suspects: &mut [Suspect<'f>]) -> Option<Term> {
        let first = suspects[0].clone();
        let mut divisions =
            first.footprint.divisions.iter().filter(|division| !first.equal.contains(&Some(division.name)));
        let (name, numbers, condition) = divisions.find_map(|division| {
            let own = |suspect: &Suspect<'f>| {
                suspect
                    .footprint
                    .divisions
                    .iter()
                    .find(|other| other.parts == division.parts)
                    .map(|other| &other.dividend)
            };
            let numbers: Vec<_> = suspects.iter().map(own).collect::<Option<_>>()?;
            let parts: Vec<_> =
                division.parts.iter().map(|part| self.same(suspects, *part, true)).collect::<Option<_>>()?;
            Some((division.name, numbers, self.all(parts)?))
        })?;
        for (suspect, number) in suspects.iter_mut().zip(numbers) {
            suspect.number = number;
            suspect.equal.push(Some(name));
        }
        Some(condition)
    }
}
