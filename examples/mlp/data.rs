//! Labelled samples on the host: generated, or read from files.

use std::f64::consts::TAU;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;

use crate::idx;

const SPIRALS: u32 = 5;
const LARGEST_LABEL: f32 = 65535.0;

pub struct Samples {
    /// `width` numbers for each sample.
    pub features: Vec<f32>,
    pub width: usize,
    pub labels: Vec<u32>,
}

impl Samples {
    /// Points in the plane, scattered about spirals that each make one turn.
    pub fn spirals(len: usize, rng: &mut Rng) -> Result<Self> {
        let len = u32::try_from(len).ok().with_context(|| format!("--points is {len}, but at most {}", u32::MAX))?;
        let labels = Vec::from_iter((0..len).map(|point| point % SPIRALS));
        let features = Vec::from_iter(labels.iter().flat_map(|&label| {
            let radius = 0.1 + 0.9 * rng.f64();
            let angle = TAU * (radius + (f64::from(label) + 0.6 * rng.f64()) / f64::from(SPIRALS));
            [angle.cos(), angle.sin()].map(|side| (radius * side) as f32)
        }));
        Ok(Self { features, width: 2, labels })
    }

    /// Each argument is a file of images and one of labels. All features are divided by the largest in training.
    pub fn load(train: &[PathBuf], test: Option<&[PathBuf]>) -> Result<(Self, Option<Self>)> {
        let (mut train, mut test) = (Self::read(train)?, test.map(Self::read).transpose()?);
        if let Some(test) = &test {
            let (width, classes) = (train.width, train.classes());
            ensure!(test.width == width, "a test sample has {} numbers, but a training sample has {width}", test.width);
            ensure!(
                test.classes() <= classes,
                "a test label is {}, but the training labels end at {}",
                test.classes() - 1,
                classes - 1
            );
        }
        let largest = train.features.iter().fold(f32::MIN_POSITIVE, |largest, feature| largest.max(feature.abs()));
        for feature in train.features.iter_mut().chain(test.iter_mut().flat_map(|test| &mut test.features)) {
            *feature /= largest;
        }
        Ok((train, test))
    }

    fn read(paths: &[PathBuf]) -> Result<Self> {
        let (images, labels) = (idx::read(&paths[0])?, idx::read(&paths[1])?);
        let (images_name, labels_name) = (paths[0].display(), paths[1].display());
        let (len, shape) = (images.shape[0], &labels.shape);
        ensure!(
            labels.numbers.len() == shape[0],
            "{labels_name} has the shape {shape:?}, not one label for each sample: name the images first, then the labels"
        );
        ensure!(len == shape[0], "{images_name} has {len} samples, but {labels_name} has {} labels", shape[0]);
        ensure!(!images.numbers.is_empty(), "{images_name} has no numbers: its shape is {:?}", images.shape);

        let width = images.numbers.len() / len;
        if let Some(at) = images.numbers.iter().position(|feature| !feature.is_finite()) {
            bail!("{images_name}: sample {} has a number that is not finite in f32", at / width);
        }
        let is_class = |label: f32| (0.0..=LARGEST_LABEL).contains(&label) && label.fract() == 0.0;
        if let Some((at, label)) = labels.numbers.iter().enumerate().find(|(_, label)| !is_class(**label)) {
            bail!("{labels_name}: the label of sample {at} is {label}, not a whole number from 0 to {LARGEST_LABEL}");
        }
        Ok(Self {
            features: images.numbers,
            width,
            labels: Vec::from_iter(labels.numbers.iter().map(|&label| label as u32)),
        })
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn classes(&self) -> usize {
        self.labels.iter().max().map_or(0, |&last| last as usize + 1)
    }
}
