use cl_runtime::kernels::{batch_norm, batch_norm_inference};
use cl_runtime::prelude::*;

use crate::common::queues;
use crate::norm::mean_and_variance;
use crate::{assert_close, assert_refused, output, random, read, upload};

#[test]
fn it_divides_by_the_biased_variance_and_remembers_the_unbiased() {
    for q in queues() {
        let [x, scale, shift, mut mean, mut variance] =
            [&[1.0, 3.0][..], &[1.0], &[0.0], &[0.0], &[1.0]].map(|numbers| upload::<f32>(&q, numbers));
        let y = output(&q, 2, |y| {
            batch_norm.launch(&q, &x, &scale, &shift, &mut mean, &mut variance, y, [2, 1, 1], 1.0, 0.0)
        });
        assert_eq!((y, read(&q, &mean), read(&q, &variance)), (vec![-1.0, 1.0], vec![2.0], vec![2.0]));
    }
}

#[test]
fn training_and_then_inference_at_any_shape() {
    for shape @ [batch, channels, spatial] in
        [[2, 3, 1], [9001, 3, 1], [5, 301, 1], [300, 5, 7], [3, 5, 49], [2, 3, 8201], [1, 70, 2]]
    {
        let channel = |at: usize| at / spatial % channels;
        let x = random(batch * channels * spatial, 1).into_iter().enumerate();
        let x = Vec::from_iter(x.map(|(at, x)| f64::from((x + 100.0 * (channel(at) % 5) as f64) as f32)));
        let [scale, shift, old_mean, old_variance] = [2, 3, 4, 5].map(|seed| random(channels, seed));
        let old_variance = Vec::from_iter(old_variance.into_iter().map(f64::abs));

        let mut members = vec![Vec::new(); channels];
        x.iter().enumerate().for_each(|(at, &x)| members[channel(at)].push(x));
        let (means, variances): (Vec<_>, Vec<_>) = members.iter().map(|x| mean_and_variance(x)).unzip();
        let count = (batch * spatial) as f64;
        let blend = |old: &[f64], new: &[f64], factor: f64| {
            Vec::from_iter(old.iter().zip(new).map(|(old, new)| 0.75 * old + 0.25 * factor * new))
        };
        let scaled = |means: &[f64], variances: &[f64]| {
            let with_channels = x.iter().enumerate().map(|(at, x)| (channel(at), x));
            Vec::from_iter(
                with_channels.map(|(c, x)| (x - means[c]) / (variances[c] + 0.125).sqrt() * scale[c] + shift[c]),
            )
        };

        for q in queues() {
            let [x, scale, shift, mut mean, mut variance] =
                [&x, &scale, &shift, &old_mean, &old_variance].map(|numbers| upload::<f32>(&q, numbers));
            let y = output(&q, x.len(), |y| {
                batch_norm.launch(&q, &x, &scale, &shift, &mut mean, &mut variance, y, shape, 0.25, 0.125)
            });
            assert_close::<f32>(&q, &y, &scaled(&means, &variances), 1.0);
            let (new_mean, new_variance) = (read(&q, &mean), read(&q, &variance));
            assert_close::<f32>(&q, &new_mean, &blend(&old_mean, &means, 1.0), 1.0);
            assert_close::<f32>(&q, &new_variance, &blend(&old_variance, &variances, count / (count - 1.0)), 0.0);

            let y = output(&q, x.len(), |y| {
                batch_norm_inference.launch(&q, &x, &scale, &shift, &mean, &variance, y, shape, 0.125)
            });
            assert_close::<f32>(&q, &y, &scaled(&new_mean, &new_variance), 1.0);
        }
    }
}

#[test]
fn an_empty_batch_changes_nothing_and_wrong_arguments_are_refused() {
    for q in queues() {
        let [ones, mut mean, mut variance] = [(); 3].map(|()| upload::<f32>(&q, &[1.0; 2]));
        let mut train = |shape: [usize; 3], momentum| {
            let [x, mut y] = [(); 2].map(|()| q.zeros::<f32>(shape.iter().product()).unwrap());
            batch_norm(&q, &x, &ones, &ones, &mut mean, &mut variance, &mut y, shape, momentum, 0.0)
        };
        train([0, 2, 3], 0.5).unwrap();
        assert_refused(
            train([1, 2, 1], 0.5),
            "`batch_norm`: training needs at least 2 elements in each channel, not 1",
        );
        assert_refused(train([2, 2, 1], 1.5), "`batch_norm`: `momentum` is 1.5, but must be from 0 to 1");
        assert_refused(train([2, 3, 1], 0.5), "`batch_norm`: `scale` has 2 elements, but must have 3");
        assert_eq!([read(&q, &mean), read(&q, &variance)], [[1.0; 2]; 2]);
    }
}
