//! Chooses a kernel's launches, by searching on the host for the values at which it starts to fault.
//!
//! The optimiser builds for the values of one launch, under a guard. A wrong guard shows in a launch that passes it and
//! should fault, or needs wider arithmetic. So most launches differ from a valid one in a single setting, which leaves
//! the rest of the guard true.

use anyhow::Result;
use fastrand::Rng;

use super::memory::Placement;
use super::{Role, Setting};

/// Where a type or a narrowed index wraps. The first four are drawn twice as often.
const POWERS: [u32; 12] = [31, 32, 63, 64, 31, 32, 63, 64, 7, 8, 15, 16];
/// For each integer, how many launches give it a value near such a power of two.
const FAR_LAUNCHES: usize = 3;
/// Of each kind that changes several settings.
const MIXED_LAUNCHES: usize = 5;
/// How many launches that just fault come right after the first, while the optimiser still specialises.
const EARLY_FAULTS: usize = 8;

/// A value for each setting.
pub type Values = Vec<i128>;

pub struct Launch {
    pub values: Values,
    pub placement: Placement,
}

pub struct Planner<'a> {
    pub settings: &'a [Setting],
    pub rng: Rng,
    pub succeeds: &'a mut dyn FnMut(&Values) -> Result<bool>,
}

/// The last value of a setting that succeeds, and its neighbour that faults.
struct Edge {
    good: i128,
    bad: i128,
}

impl Planner<'_> {
    pub fn launches(mut self) -> Result<Vec<Launch>> {
        let usual = Vec::from_iter(self.settings.iter().map(|setting| setting.usual));
        let valid = self.valid_near(&usual)?;
        let base = valid.as_ref().unwrap_or(&usual);
        // `tight` has every buffer at its least length.
        let (mut tight, mut faulting, mut others) = (base.clone(), Vec::new(), Vec::new());
        for (at, setting) in self.settings.iter().enumerate() {
            let edges = if valid.is_some() { self.edges(base, at)? } else { Vec::new() };
            for Edge { good, bad } in edges {
                faulting.push(with(base, at, bad));
                others.push(with(base, at, good));
                if setting.role == Role::Length && bad < good {
                    tight[at] = good;
                    others.push(with(base, at, good + 1));
                }
            }
            others.extend(self.notable_values(setting).into_iter().map(|value| with(base, at, value)));
        }
        for _ in 0..MIXED_LAUNCHES {
            others.extend([self.nudged(&tight, 1), self.nudged(base, 4), self.far(base)]);
        }
        others.push(tight.clone());
        let ordered = self.ordered(base, tight, faulting, others);
        Ok(self.placed(base, ordered))
    }

    /// A program that is off by one may fault at the usual values, and succeed beside them.
    fn valid_near(&mut self, usual: &Values) -> Result<Option<Values>> {
        let mut candidates = vec![usual.clone()];
        for (at, setting) in self.settings.iter().enumerate().filter(|(_, setting)| setting.role != Role::GroupSide) {
            let values = [setting.usual + 1, setting.usual - 1, setting.usual / 2];
            let allowed = values.into_iter().filter(|value| setting.range.contains(value));
            // An empty grid runs nothing.
            let running = allowed.filter(|&value| value > 0 || setting.role != Role::GridSide);
            candidates.extend(running.map(|value| with(usual, at, value)));
        }
        for candidate in candidates {
            if (self.succeeds)(&candidate)? {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    fn edges(&mut self, valid: &Values, at: usize) -> Result<Vec<Edge>> {
        let Setting { role, range, .. } = &self.settings[at];
        let limits = match role {
            Role::GroupSide => &[][..],
            Role::GridSide => &[*range.end()],
            Role::Length => &[*range.start()],
            Role::Integer => &[*range.start(), *range.end()],
        };
        limits.iter().filter_map(|&limit| self.edge(valid, at, limit).transpose()).collect()
    }

    /// Goes towards `limit` in growing steps until a launch faults, and then bisects.
    fn edge(&mut self, valid: &Values, at: usize, limit: i128) -> Result<Option<Edge>> {
        let (mut good, mut step) = (valid[at], 4i128);
        let mut bad = loop {
            if good == limit {
                return Ok(None);
            }
            let next = limit.clamp(good.saturating_sub(step), good.saturating_add(step));
            if !(self.succeeds)(&with(valid, at, next))? {
                break next;
            }
            (good, step) = (next, step.saturating_mul(step));
        };
        while good.abs_diff(bad) > 1 {
            let middle = good.midpoint(bad);
            *if (self.succeeds)(&with(valid, at, middle))? { &mut good } else { &mut bad } = middle;
        }
        Ok(Some(Edge { good, bad }))
    }

    fn notable_values(&mut self, setting: &Setting) -> Vec<i128> {
        let (usual, least, most) = (setting.usual, *setting.range.start(), *setting.range.end());
        let mut values = match setting.role {
            Role::GroupSide => vec![least, most],
            Role::GridSide => vec![1, usual - 1, usual + 1],
            // A length past 255 changes in a cast to `u8`.
            Role::Length => vec![0, [1, usual + 1, most][self.rng.usize(..3)]],
            Role::Integer => {
                let far = Vec::from_iter((0..FAR_LAUNCHES).map(|_| self.far_value(setting)));
                [vec![self.rng.i128(-1..=1), if self.rng.bool() { least } else { most }], far].concat()
            }
        };
        values.retain(|value| setting.range.contains(value));
        values
    }

    /// A value with which a sum or a product wraps, often to what the usual value gives.
    fn far_value(&mut self, setting: &Setting) -> i128 {
        let (least, most) = (*setting.range.start(), *setting.range.end());
        let count = most.saturating_sub(least).saturating_add(1);
        let powers = Vec::from_iter(POWERS.map(|bits| 1i128 << bits).into_iter().filter(|&power| power <= count));
        let Some(power) = self.rng.choice(powers) else { return most };
        let value = match self.rng.u32(..6) {
            0 | 1 => power + setting.usual,
            2 => power + self.rng.i128(-2..=1),
            3 => power - self.rng.i128(0..=40),
            4 => power / self.rng.i128(2..=16) + self.rng.i128(0..=1),
            _ => setting.usual - power,
        };
        if setting.range.contains(&value) { value } else { least + (value - least).rem_euclid(count) }
    }

    /// With some settings one more or one less.
    fn nudged(&mut self, base: &Values, count: usize) -> Values {
        let mut values = base.clone();
        for at in self.some_settings(count, &[Role::GridSide, Role::Integer]) {
            let range = &self.settings[at].range;
            values[at] = (values[at] + if self.rng.bool() { 1 } else { -1 }).clamp(*range.start(), *range.end());
        }
        values
    }

    /// With two neighbouring integers, so mostly of one program, at far values. They may cancel.
    fn far(&mut self, base: &Values) -> Values {
        let mut values = base.clone();
        let first = self.rng.usize(..base.len());
        let integers =
            self.settings.iter().enumerate().skip(first).filter(|(_, setting)| setting.role == Role::Integer);
        let seed = self.rng.u64(..);
        for (at, setting) in integers.take(2) {
            // The same draws give the same offset.
            self.rng.seed(seed);
            values[at] = self.far_value(setting);
        }
        values
    }

    fn some_settings(&mut self, count: usize, roles: &[Role]) -> Vec<usize> {
        let is_wanted =
            |setting: &Setting| roles.contains(&setting.role) && setting.range.start() < setting.range.end();
        self.rng.choose_multiple((0..self.settings.len()).filter(|&at| is_wanted(&self.settings[at])), count)
    }

    /// Only the first few launches that fail every guard get a build of their own, so the start varies.
    fn ordered(
        &mut self,
        base: &Values,
        tight: Values,
        mut faulting: Vec<Values>,
        mut others: Vec<Values>,
    ) -> Vec<Values> {
        self.rng.shuffle(&mut faulting);
        others.extend(faulting.split_off(EARLY_FAULTS.min(faulting.len())));
        self.rng.shuffle(&mut others);
        let start = match self.rng.u32(..8) {
            0 => vec![others[0].clone(), base.clone()],
            1 | 2 => vec![base.clone(), others[0].clone()],
            3 | 4 => vec![tight, base.clone()],
            _ => vec![base.clone()],
        };
        let mut launches = Vec::new();
        for values in [start, faulting, others].concat() {
            if !launches.contains(&values) {
                launches.push(values);
            }
        }
        launches
    }

    /// Another placement can cost another build, so only the last launch moves the buffers.
    fn placed(&mut self, base: &Values, ordered: Vec<Values>) -> Vec<Launch> {
        let placement = match self.rng.u32(..5) {
            0 | 1 => Placement::AtZero,
            2 => Placement::Aligned,
            _ => Placement::Shifted(self.rng.u64(..)),
        };
        let mut launches = Vec::from_iter(ordered.into_iter().map(|values| Launch { values, placement }));
        if placement != Placement::AtZero {
            launches.push(Launch { values: base.clone(), placement: Placement::Shifted(self.rng.u64(..)) });
        }
        launches
    }
}

fn with(base: &Values, at: usize, value: i128) -> Values {
    let mut values = base.clone();
    values[at] = value;
    values
}
