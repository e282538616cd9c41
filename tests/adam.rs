//! `adam` and `adamw` against values from PyTorch, and against the algorithm as its paper writes it.

mod common;

use cl_runtime::kernels::{AdamConfig, adam, adamw};
use cl_runtime::prelude::*;
use common::queues;
use fastrand::Rng;

/// The parameters and both moments after one step for each of `gradients`.
fn train<T: Float>(q: &Queue, config: &AdamConfig, start: &[f64], gradients: &[impl AsRef<[f64]>]) -> [Vec<f64>; 3] {
    let upload = |data: &[f64]| q.upload(&data.iter().map(|&x| x.cast()).collect::<Vec<T>>()).unwrap();
    let (mut params, mut m, mut v) = (upload(start), q.zeros(start.len()).unwrap(), q.zeros(start.len()).unwrap());
    for (index, grads) in gradients.iter().enumerate() {
        adam.launch(q, &mut params, &upload(grads.as_ref()), &mut m, &mut v, config, index + 1).unwrap();
    }
    [params, m, v].map(|buffer| q.read(&buffer).unwrap().into_iter().map(Num::cast).collect())
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], relative: f64, absolute: f64) {
    assert_eq!(got.len(), want.len());
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= relative * want.abs() + absolute, "element {index} is {got}, not {want}");
    }
}

/// `want` is what `torch.optim.Adam` of PyTorch 2.14.1 gives in f64.
fn check_against_pytorch(config: AdamConfig, want: [[f64; 4]; 3]) {
    let start = [1.0, -2.0, 0.5, 0.0];
    let gradients = [[0.1, -0.25, 0.0, 1e-6], [-0.3, 0.5, 0.0, 2e-6], [0.2, 4.0, 0.0, -1e-6]];
    for q in queues() {
        let (single, double) =
            (train::<f32>(&q, &config, &start, &gradients), train::<f64>(&q, &config, &start, &gradients));
        for (index, want) in want.iter().enumerate() {
            assert_close(&single[index], want, 1e-5, 0.0);
            assert_close(&double[index], want, 1e-13, 0.0);
        }
    }
}

#[test]
fn the_defaults_give_what_pytorch_gives() {
    check_against_pytorch(
        AdamConfig::default(),
        [
            [0.9994754022176593, -2.0000379225351295, 0.5, -0.002366355638033805],
            [0.001100000000000001, 0.4247499999999999, 0.0, 1.6099999999999995e-07],
            [0.0001398900100000001, 0.016312125062500016, 0.0, 5.9940010000000045e-15],
        ],
    );
}

#[test]
fn every_setting_gives_what_pytorch_gives() {
    check_against_pytorch(
        AdamConfig::default().lr(0.1).betas(0.3, 0.95).eps(1e-3).weight_decay(0.01),
        [
            [0.9463130921362298, -2.1025397306081355, 0.2684483618696347, -1.2582473862063679e-05],
            [0.09275093396005155, 2.8701494751970342, 0.0035609745352310975, -1.8259286363586755e-06],
            [0.006770982725624324, 0.806384521604712, 2.526402292748629e-06, 5.423507824894697e-13],
        ],
    );
}

#[test]
fn ten_steps_at_awkward_lengths_follow_the_paper() {
    let rng = &mut Rng::with_seed(5);
    let config = AdamConfig::default().lr(0.01).weight_decay(0.125);
    for len in [0, 1, 3, 255, 257, 4099] {
        let mut random = || (0..len).map(|_| f64::from(2.0 * rng.f32() - 1.0)).collect::<Vec<_>>();
        let (start, gradients) = (random(), [(); 10].map(|()| random()));
        let (mut params, mut m, mut v) = (start.clone(), vec![0.0; len], vec![0.0; len]);
        for (step, grads) in (1..).zip(&gradients) {
            for i in 0..len {
                let grad = grads[i] + 0.125 * params[i];
                m[i] = 0.9 * m[i] + 0.1 * grad;
                v[i] = 0.999 * v[i] + 0.001 * grad * grad;
                let (m_hat, v_hat) = (m[i] / (1.0 - 0.9f64.powi(step)), v[i] / (1.0 - 0.999f64.powi(step)));
                params[i] -= 0.01 * m_hat / (v_hat.sqrt() + 1e-8);
            }
        }
        let on_host = train::<f32>(&Queue::host(), &config, &start, &gradients);
        for q in queues() {
            let single = train::<f32>(&q, &config, &start, &gradients);
            let double = train::<f64>(&q, &config, &start, &gradients);
            for (index, want) in [&params, &m, &v].into_iter().enumerate() {
                assert_close(&single[index], want, 1e-5, 1e-7);
                assert_close(&double[index], want, 1e-12, 1e-15);
            }
            assert!(single == on_host, "{} differs from the host in some bit", q.device().name());
        }
    }
}

#[test]
fn adamw_keeps_the_decay_out_of_the_moments() {
    let config = AdamConfig::default().lr(0.1).weight_decay(0.5);
    for q in queues() {
        let (mut params, grads) = (q.upload(&[2.0, -4.0, 8.0]).unwrap(), q.upload(&[3.0, 0.0, -0.5]).unwrap());
        let (mut m, mut v) = (q.zeros(3).unwrap(), q.zeros(3).unwrap());
        for step in 1..=2 {
            adamw.launch(&q, &mut params, &grads, &mut m, &mut v, &config, step).unwrap();
        }
        // With a steady gradient, a step keeps 0.95 of the parameter and moves it by 0.1.
        assert_close(&q.read(&params).unwrap(), &[1.61, -3.61, 7.415], 1e-8, 0.0);
        assert_close(&q.read(&m).unwrap(), &[0.57, 0.0, -0.095], 1e-13, 0.0);
        let error = adamw.launch(&q, &mut params, &grads, &mut m, &mut v, &config.lr(-1), 3).unwrap_err();
        assert_eq!(error.to_string(), "`adamw`: `lr` is -1, but must be finite and at least 0");
    }
}

#[test]
fn epsilon_is_added_after_the_bias_correction() {
    for q in queues() {
        let [params, ..] = train::<f32>(&q, &AdamConfig::default().lr(0.1), &[0.0], &[[1e-8]]);
        assert_close(&params, &[-0.05], 1e-6, 0.0);
    }
}

#[test]
fn without_decay_an_infinite_parameter_keeps_finite_moments() {
    for q in queues() {
        let state = train::<f32>(&q, &AdamConfig::default().betas(0.5, 0.5), &[f64::INFINITY], &[[2.0]]);
        assert_eq!(state, [[f64::INFINITY], [1.0], [2.0]]);
    }
}

fn one_step(config: AdamConfig, [params, grads, m, v]: [usize; 4], step: i128) -> Result<Vec<f32>, String> {
    let q = Queue::host();
    let (mut params, grads) = (q.zeros(params).unwrap(), q.upload(&vec![1.0; grads]).unwrap());
    let (mut m, mut v) = (q.zeros(m).unwrap(), q.zeros(v).unwrap());
    adam.launch(&q, &mut params, &grads, &mut m, &mut v, &config, step).map_err(|error| error.to_string())?;
    Ok(q.read(&params).unwrap())
}

#[test]
fn a_late_step_has_no_bias_left() {
    let config = AdamConfig::default().lr(1).betas(0.75, 0.75).eps(0);
    for step in [1 << 31, 1 << 32, u64::MAX.into()] {
        assert_eq!(one_step(config, [1; 4], step).unwrap(), [-0.5]);
    }
}

#[test]
fn a_step_out_of_range_is_refused() {
    for step in [0, -1, 1 << 64] {
        let error = one_step(AdamConfig::default(), [1; 4], step).unwrap_err();
        assert_eq!(error, "`adam`: `step` counts from 1 and must fit 64 bits");
    }
}

#[test]
fn an_invalid_setting_is_refused_by_name() {
    let default = AdamConfig::default();
    for (config, reason) in [
        (default.lr(-0.1), "`lr` is -0.1"),
        (default.lr(f64::NAN), "`lr` is NaN"),
        (default.eps(-1.0), "`eps` is -1"),
        (default.weight_decay(f32::INFINITY), "`weight_decay` is inf"),
        (default.betas(1.0, 0.5), "`beta1` is 1"),
        (default.betas(0.5, -0.5), "`beta2` is -0.5"),
        (default.betas(0.5, f64::NAN), "`beta2` is NaN"),
    ] {
        let error = one_step(config, [1; 4], 1).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_wrong_length_is_refused_by_name() {
    for (lengths, name) in [([2, 3, 2, 2], "grads"), ([2, 2, 3, 2], "m"), ([2, 2, 2, 3], "v")] {
        let error = one_step(AdamConfig::default(), lengths, 1).unwrap_err();
        assert_eq!(error, format!("`adam`: `{name}` has 3 elements, but `params` has 2"));
    }
}
