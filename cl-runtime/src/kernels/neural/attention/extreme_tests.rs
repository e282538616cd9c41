//! Every kernel on numbers from all over the range of its type, against the definition in `f64`.

use super::{AttentionConfig, AttentionMask, Plan};
use crate::kernels::neural::testing::{assert_near, host_and_gpu, largest, limits, queues, read, upload};
use crate::prelude::*;

/// Two heads with a causal mask, whose last query sees all keys.
#[derive(Clone)]
struct Case {
    name: &'static str,
    query: Vec<f64>,
    key: Vec<f64>,
    value: Vec<f64>,
    /// Powers of two that the kernel's queries, keys and values are multiplied by. The reference leaves them out of
    /// its sums, and so does not overflow.
    units: [f64; 3],
    scale: f64,
}

const HEADS: usize = 2;

/// The queries and keys in a head, and its size.
type Sizes = [usize; 3];

impl Case {
    /// With few digits, so that dot products are exact, also in a subnormal unit.
    fn ordinary([queries, keys, size]: Sizes) -> Self {
        let mut rng = fastrand::Rng::with_seed(keys as u64);
        let [query, key, value] = [queries, keys, keys]
            .map(|rows| Vec::from_iter((0..HEADS * rows * size).map(|_| f64::from(rng.i8(-31..32)) / 16.0)));
        Self { name: "ordinary", query, key, value, units: [1.0; 3], scale: 0.25 }
    }

    /// Gives each query and each key the same first elements.
    fn starting(mut self, size: usize, query: &[f64], key: impl Fn(usize) -> Vec<f64>) -> Self {
        self.query.chunks_mut(size).for_each(|row| row[..query.len()].copy_from_slice(query));
        for (at, row) in self.key.chunks_mut(size).enumerate() {
            row[..query.len()].copy_from_slice(&key(at));
        }
        self
    }

    /// The result of one query, in the unit of the values.
    fn reference(&self, [queries, keys, size]: Sizes, row: usize) -> Vec<f64> {
        let first = row / queries * keys;
        let seen = first..first + (row % queries + keys + 1).saturating_sub(queries);
        let query = &self.query[row * size..][..size];
        let dot = |at: usize| query.iter().zip(&self.key[at * size..]).map(|(a, b)| a * b).sum::<f64>();
        let dots = Vec::from_iter(seen.clone().map(|at| dot(at) * self.scale.signum()));
        let peak = dots.iter().copied().fold(f64::MIN, f64::max);
        let factor = (self.scale.abs() * self.units[1] * self.units[0]).min(f64::MAX);
        let weight = |dot: &f64| ((dot - peak) * factor).exp();
        let weights = Vec::from_iter(dots.iter().map(weight));
        let total = weights.iter().sum::<f64>().max(1.0);
        let sum = |col| seen.clone().zip(&weights).map(|(at, w)| w * self.value[at * size + col]).sum::<f64>();
        Vec::from_iter((0..size).map(|col| sum(col) / total))
    }

    /// Without a plan, the device picks its kernel.
    fn check<T: Float>(&self, q: &Queue, plan: Option<Plan>, sizes @ [queries, keys, size]: Sizes) {
        let config = AttentionConfig::new(1, HEADS, queries, size).key_len(keys).scale(self.scale);
        let config = config.mask(AttentionMask::CausalFromEnd);
        config.check::<T>().unwrap();
        let [query, key, value] = [0, 1, 2].map(|at| {
            let numbers = [&self.query, &self.key, &self.value][at];
            upload::<T>(q, &Vec::from_iter(numbers.iter().map(|number| number * self.units[at])))
        });
        let mut out = q.upload(&vec![T::NAN; query.len()]).unwrap();
        match plan {
            Some(plan) => {
                plan.kernel()(q, &query, &key, &value, &q.zeros(0).unwrap(), &mut out, config.problem()).unwrap()
            }
            None => super::attention(q, &query, &key, &value, &mut out, &config).unwrap(),
        }

        let unit = self.units[2];
        let finite_values = Vec::from_iter(self.value.iter().copied().filter(|value| value.is_finite()));
        let bound = largest(&finite_values);
        for (row, got) in read(q, &out).chunks(size).enumerate() {
            for (&got, want) in got.iter().zip(self.reference(sizes, row)) {
                if !(got.is_nan() && want.is_nan()) {
                    let case = || format!("{}, {plan:?} {sizes:?} on {q:?}, row {row}", self.name);
                    // Rounding can take the reference past the greatest value, and so past the range of `f64`.
                    let want = if want.is_finite() { want.clamp(-bound, bound) } else { want };
                    assert_near::<T>(got, want * unit, bound * unit, case);
                }
            }
        }
    }
}

fn cases<T: Float>(sizes @ [_, keys, size]: Sizes) -> Vec<Case> {
    let [most, least, epsilon] = limits::<T>();
    let top = (most.log2().round() - 1.0).exp2();
    let root = (top / 2.0).sqrt();
    let base = Case::ordinary(sizes);
    let with = |name, units, scale| Case { name, units, scale, ..base.clone() };
    let named = |name| Case { name, ..base.clone() };
    let masking = |mask: f64| move |at: usize| vec![if at % keys % 3 == 1 { 0.0 } else { mask }];
    let hiding = |name, junk| {
        let mut case = named(name);
        case.value[(keys - 1) * size] = junk;
        case
    };
    let mut hidden_key = named("a hidden key");
    hidden_key.key[(keys - 1) * size] = f64::NAN;
    // The true product of the first key is the greatest by far, and its first term overflows downward.
    let first_wins = |at: usize| if at.is_multiple_of(keys) { vec![-64.0, 256.0] } else { vec![0.0; 2] };
    let small_rest = Case { key: Vec::from_iter(base.key.iter().map(|x| x / 1024.0)), ..named("a false -inf") };
    let equal_scores = Case { key: vec![0.0; base.key.len()], scale: 1.0, ..named("all scores are the least") };
    vec![
        with("huge scores", [top, top, 1.0], 1.0),
        with("huge scores and a negative scale", [root * 4.0, root * 4.0, 1.0], -1.0),
        with("huge products and a tiny scale", [root * 8.0, root * 8.0, 1.0], 1.0 / top / 128.0),
        with("tiny products and a huge scale", [1.0 / root, 1.0 / root / 8.0, 1.0], top * 1.5),
        with("huge values", [1.0, 1.0, top], 0.25),
        with("tiny values", [1.0, 1.0, least], 0.25),
        with("subnormal keys", [top, least * epsilon * 16.0, 1.0], 1.0 / 128.0 / epsilon),
        Case { value: vec![2.0 - epsilon; base.value.len()], ..with("the largest values", [1.0, 1.0, top], 0.25) },
        Case { scale: 1.0, ..named("the least number as a mask") }.starting(size, &[1.0], masking(-most)),
        named("-inf as a mask").starting(size, &[1.0], masking(f64::NEG_INFINITY)),
        equal_scores.starting(size, &[1.0], |_| vec![-most]),
        Case { units: [root, root, 1.0], ..small_rest }.starting(size, &[1.0, 1.0], first_wins),
        hiding("a hidden NaN", f64::NAN),
        hiding("a hidden infinity", f64::INFINITY),
        hidden_key,
    ]
}

fn check<T: Float>(queues: &[Queue], plan: Plan, sizes: Sizes) {
    for case in cases::<T>(sizes) {
        queues.iter().for_each(|q| case.check::<T>(q, Some(plan), sizes));
    }
}

/// The host is slow on many or large tiles, so it gets only one case for each way into the fallback.
fn check_large(plan: Plan, sizes: Sizes) {
    for q in host_and_gpu() {
        for case in cases::<f32>(sizes) {
            if !q.is_host() || ["all scores are the least", "a false -inf", "a hidden NaN"].contains(&case.name) {
                case.check::<f32>(&q, Some(plan), sizes);
            }
        }
    }
}

#[test]
fn serial() {
    check::<f32>(&queues(), Plan::Serial, [5, 67, 35]);
    check::<f64>(&queues(), Plan::Serial, [7, 5, 3]);
}

/// On a CPU that is the kernel in lanes, here with two strips and two blocks of keys.
#[test]
fn what_the_device_picks() {
    let ([_, device], sizes) = (queues(), [19, 67, 5]);
    cases::<f32>(sizes).iter().for_each(|case| case.check::<f32>(&device, None, sizes));
}

#[test]
fn lean_tiles() {
    check_large(Plan::Lean, [5, 6, 3]);
}

#[test]
fn small_tiles() {
    check::<f32>(&host_and_gpu(), Plan::Small, [7, 5, 6]);
    check::<f64>(&host_and_gpu(), Plan::Small, [34, 9, 2]);
}

#[test]
fn split_keys() {
    check_large(Plan::Small, [2, 450, 2]);
}

#[test]
fn large_tiles() {
    check_large(Plan::Tall, [70, 67, 4]);
    check_large(Plan::Wide, [5, 6, 68]);
}
