//! Trains a multi-layer perceptron to classify, with every step on the device.

mod data;
mod idx;
mod network;
mod record;
#[cfg(test)]
mod tests;
mod training;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_runtime::kernels::AdamConfig;
use cl_runtime::prelude::*;
use clap::Parser;
use fastrand::Rng;
use indicatif::{ProgressBar, ProgressStyle};

use data::Samples;
use network::Network;
use record::Record;
use training::{DeviceSamples, Trainer, accuracy, mean_loss};

/// Trains a classifier: linear layers with ReLU between them, softmax, cross-entropy and Adam.
///
/// Without files it learns to tell five interleaved spirals apart. Prints a tab-separated line for each epoch.
/// The device is the best one there is; set CL_DEVICE to host, gpu, cpu or part of a name to choose another.
#[derive(Parser)]
struct Options {
    /// IDX files of samples and of their labels, as MNIST's are, plain or compressed with gzip
    #[arg(long, num_args = 2, value_names = ["IMAGES", "LABELS"], action = clap::ArgAction::Set)]
    train: Option<Vec<PathBuf>>,

    /// The same for samples to test on after each epoch
    #[arg(long, num_args = 2, value_names = ["IMAGES", "LABELS"], action = clap::ArgAction::Set, requires = "train")]
    test: Option<Vec<PathBuf>>,

    /// How many points of the spirals to train on, and to test on
    #[arg(long, default_value = "10000", conflicts_with = "train")]
    points: NonZeroUsize,

    /// The widths of the hidden layers
    #[arg(long, default_value = "128,64", value_delimiter = ',', value_name = "WIDTHS")]
    hidden: Vec<NonZeroUsize>,

    /// Passes over the samples
    #[arg(long, default_value = "10")]
    epochs: NonZeroUsize,

    /// Samples in each step
    #[arg(long, default_value = "128")]
    batch: NonZeroUsize,

    /// Adam's learning rate
    #[arg(long, default_value_t = 0.003)]
    lr: f64,

    /// Fixes the spirals, the first weights and the order of the samples
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// Write the samples, the first weights and every step's loss to this folder, for check_with_pytorch.py
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    match Queue::auto().map_err(Into::into).and_then(|queue| run(&queue, &options, &mut io::stdout())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(queue: &Queue, options: &Options, table: &mut impl Write) -> Result<()> {
    let rng = &mut Rng::with_seed(options.seed);
    let (train, test) = match &options.train {
        Some(train) => Samples::load(train, options.test.as_deref())?,
        None => (Samples::spirals(options.points.get(), rng)?, Some(Samples::spirals(options.points.get(), rng)?)),
    };
    let (batch, epochs) = (options.batch.get().min(train.len()), options.epochs.get());
    let hidden = options.hidden.iter().map(|width| width.get());
    let widths = Vec::from_iter([train.width].into_iter().chain(hidden).chain([train.classes()]));
    eprintln!("{} samples, layers of {widths:?}, on {}", train.len(), queue.device().name());

    let network = Network::new(queue, &widths, batch, rng)?;
    let mut record = options
        .record
        .as_deref()
        .map(|folder| Record::start(queue, folder, &train, &network, options.lr))
        .transpose()?;
    let mut trainer = Trainer::new(queue, network, AdamConfig::default().lr(options.lr))?;
    let mut train = DeviceSamples::new(queue, &train)?;
    let mut test = test.map(|test| DeviceSamples::new(queue, &test)).transpose()?;

    let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
    let progress = ProgressBar::new(train.len().div_ceil(batch).saturating_mul(epochs) as u64).with_style(style);
    writeln!(table, "epoch\tloss\taccuracy{}", if test.is_some() { "\ttest_loss\ttest_accuracy" } else { "" })?;
    for epoch in 1..=epochs {
        train.shuffle(queue, rng)?;
        let scores = trainer.train(&mut train, || progress.inc(1))?;
        ensure!(mean_loss(&scores).is_finite(), "the loss is not finite in epoch {epoch}: try a smaller --lr");
        let mut line = format!("{epoch}\t{:.6}\t{:.4}", mean_loss(&scores), accuracy(&scores));
        if let Some(test) = &mut test {
            let scores = trainer.test(test)?;
            line += &format!("\t{:.6}\t{:.4}", mean_loss(&scores), accuracy(&scores));
        }
        progress.suspend(|| writeln!(table, "{line}"))?;
        if let Some(record) = &mut record {
            record.add_epoch(train.order(), scores.chunks(batch).map(mean_loss));
        }
    }
    progress.finish_and_clear();
    record.map_or(Ok(()), Record::finish)
}
