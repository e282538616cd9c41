//! The results as text.

use super::{Comparison, Results, grouped};

/// A family's ratios on one device.
pub(super) struct Mean<'a> {
    pub family: &'a str,
    pub mean: f64,
    pub target: Option<f64>,
    pub count: usize,
    pub least: &'a Comparison,
    pub sound: bool,
}

impl Mean<'_> {
    pub fn is_met(&self) -> bool {
        self.sound && self.target.is_none_or(|target| self.mean >= target)
    }
}

pub(super) fn means<'a>(comparisons: &[&'a Comparison]) -> Vec<Mean<'a>> {
    let families = grouped(comparisons.iter().filter_map(|&member| Some((member.family.as_ref()?, member))));
    let mean = |((family, target), members): (&'a (String, Option<f64>), Vec<&'a Comparison>)| {
        Some(Mean {
            family,
            mean: (members.iter().map(|member| member.ratio.ln()).sum::<f64>() / members.len() as f64).exp(),
            target: *target,
            count: members.len(),
            least: members.iter().min_by(|one, other| one.ratio.total_cmp(&other.ratio))?,
            sound: members.iter().all(|member| member.sound),
        })
    };
    families.into_iter().filter_map(mean).collect()
}

fn verdict(target: f64, is_met: bool) -> String {
    format!("{target:.2}{}", if is_met { "" } else { ": missed" })
}

impl Results {
    /// Each family's geometric mean and least ratio, and each missed target.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        for (device, comparisons) in self.by_device() {
            let targets: Vec<_> = comparisons.iter().filter(|comparison| comparison.target.is_some()).collect();
            let misses: Vec<_> = targets.iter().filter(|comparison| !comparison.is_met()).collect();
            text += &format!("\n{device}: {} of {} targets met\n", targets.len() - misses.len(), targets.len());
            for Comparison { case, peer, ratio, target, sound, .. } in misses {
                let cause = if *sound { format!("{ratio:.3} x {peer}") } else { "a wrong result".into() };
                text += &format!("  {case}: {cause}, target {}\n", verdict(target.unwrap_or_default(), false));
            }
            for summed @ Mean { family, mean, target, count, least, .. } in means(&comparisons) {
                let goal = target.map_or(String::new(), |goal| format!(" (target {})", verdict(goal, summed.is_met())));
                text += &format!("  {family}, {count} cases: geometric mean {mean:.3} x {}{goal},", least.peer);
                text += &format!(" least {:.3} for {}\n", least.ratio, least.case);
            }
        }
        text
    }

    /// The cases that have a target, in Markdown.
    pub fn table(&self) -> String {
        let mut text = String::new();
        for (device, comparisons) in self.by_device() {
            text += &format!("\n{device}\n\n| Work | Ours (error) | Peer (error) | Ratio | Target |\n");
            text += "|---|---|---|---|---|\n";
            for comparison @ Comparison { case, peer, ratio, figures: [ours, theirs], .. } in comparisons {
                if let Some(target) = comparison.target {
                    let (case, verdict) = (case.replace('|', r"\|"), verdict(target, comparison.is_met()));
                    text += &format!("| {case} | {ours} | {peer} {theirs} | {ratio:.2} | {verdict} |\n");
                }
            }
        }
        text
    }
}
