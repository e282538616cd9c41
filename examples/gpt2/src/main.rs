//! Runs and fine-tunes GPT-2 with the standard kernels alone.

mod decoding;
mod files;
mod model;
#[cfg(test)]
mod tests;
mod training;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use cl_runtime::kernels::AdamConfig;
use cl_runtime::prelude::*;
use clap::{ArgGroup, Parser, ValueEnum};
use half::{bf16, f16};
use indicatif::{ProgressBar, ProgressStyle};
use tokenizers::DecodeOptions;

use decoding::Decoder;
use files::Folder;
use model::{Config, Model, Parameters, Real};
use training::{BatchShape, Trainer};

/// PyTorch's default for AdamW.
const WEIGHT_DECAY: f64 = 0.01;
const DEFAULT_CONTEXT: usize = 128;

/// Prints the greedy continuation of a prompt, after fine-tuning on a text if one is given.
///
/// The device is the best one there is; set CL_DEVICE to host, gpu, cpu or part of a name to choose another.
#[derive(Parser)]
#[command(group = ArgGroup::new("work").args(["prompt", "train"]).required(true).multiple(true))]
struct Options {
    /// A folder with config.json, model.safetensors and tokenizer.json, such as that of distilbert/distilgpt2
    #[arg(long, value_name = "DIR")]
    model: PathBuf,

    /// The text to continue
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,

    /// The most tokens to add
    #[arg(long, default_value_t = 40, value_name = "N")]
    tokens: usize,

    /// The type of the weights and activations; sums are always f32
    #[arg(long, default_value = "f32")]
    precision: Precision,

    /// Fine-tune on this UTF-8 text, from its start on, and print each step's loss
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,

    /// Steps of training; they go round the text as often as needed
    #[arg(long, default_value_t = 20, requires = "train")]
    steps: usize,

    /// Sequences in each step
    #[arg(long, default_value = "2", requires = "train")]
    batch: NonZeroUsize,

    /// Tokens in each sequence [default: 128, or all the model's positions]
    #[arg(long, requires = "train")]
    context: Option<NonZeroUsize>,

    /// AdamW's learning rate
    #[arg(long, default_value_t = 5e-5, requires = "train")]
    lr: f64,

    /// Write the fine-tuned model to this folder
    #[arg(long, value_name = "DIR", requires = "train")]
    save: Option<PathBuf>,

    /// Show where the device's time went
    #[arg(long)]
    profile: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F32,
    F16,
    Bf16,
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

fn run(queue: &Queue, options: &Options, out: &mut impl Write) -> Result<()> {
    let (started, folder) = (Instant::now(), Folder::open(&options.model)?);
    let prompt = options.prompt.as_deref().map(|text| encode_prompt(&folder, text, options.tokens)).transpose()?;
    let queue = &if options.profile { queue.profiled()? } else { queue.clone() };
    let job = Job { queue, options, folder, prompt, started };
    match (options.precision, options.train.as_deref()) {
        (Precision::F32, None) => job.write_continuation(&job.load::<f32>()?, out),
        (Precision::F16, None) => job.write_continuation(&job.load::<f16>()?, out),
        (Precision::Bf16, None) => job.write_continuation(&job.load::<bf16>()?, out),
        (Precision::F32, Some(text)) => job.write_continuation(&job.fine_tune::<f32>(text, out)?, out),
        (Precision::Bf16, Some(text)) => job.write_continuation(&job.fine_tune::<bf16>(text, out)?, out),
        (Precision::F16, Some(_)) => Err(anyhow!("small gradients vanish in f16: train in bf16 or f32")),
    }?;
    if options.profile {
        eprintln!("{}", queue.profile()?);
    }
    Ok(())
}

fn encode_prompt(folder: &Folder, text: &str, count: usize) -> Result<Vec<u32>> {
    let mut prompt = folder.encode(text)?;
    if prompt.is_empty() {
        prompt.push(folder.end.context("the prompt is empty, and the model has no token to start a text with")?);
    }
    let (len, positions) = (prompt.len(), folder.config.positions);
    ensure!(
        len.saturating_add(count) <= positions,
        "a prompt of {len} tokens and {count} more do not fit the model's {positions} positions"
    );
    Ok(prompt)
}

struct Job<'a> {
    queue: &'a Queue,
    options: &'a Options,
    folder: Folder,
    prompt: Option<Vec<u32>>,
    started: Instant,
}

impl Job<'_> {
    fn load<T: Real>(&self) -> Result<Model<T>> {
        let (queue, config) = (self.queue, self.folder.config);
        self.folder.with_weights(|numbers| {
            std::thread::scope(|scope| {
                // A blank block has the same kernels, so they are built while the weights load. An error comes again later.
                scope.spawn(|| {
                    let parameters =
                        Parameters::new(Config { blocks: 1, ..config }, |tensor| queue.zeros(tensor.len()))?;
                    Decoder::<T>::new(queue, &Model { config, parameters }).map(drop)
                });
                Model::new(queue, config, numbers)
            })
        })
    }

    fn fine_tune<T: Real>(&self, path: &Path, table: &mut impl Write) -> Result<Model<T>> {
        let Self { queue, options, folder, .. } = self;
        let (text, positions) = (folder.encode(&files::read_text(path)?)?, folder.config.positions);
        let len = options.context.map_or(DEFAULT_CONTEXT.min(positions), NonZeroUsize::get);
        ensure!(len <= positions, "--context is {len}, but the model has {positions} positions");
        ensure!(text.len() > 1, "{} has {} tokens, too few to learn from", path.display(), text.len());
        let (batch, rows) =
            (BatchShape { sequences: options.batch.get(), len }, options.batch.get().saturating_mul(len));
        let adam = AdamConfig::default().lr(options.lr).weight_decay(WEIGHT_DECAY);
        // Before the work, so that a folder that cannot take the result loses none.
        options.save.as_deref().map_or(Ok(()), |to| folder.prepare_copy(to))?;
        let mut trainer =
            folder.with_weights(|numbers| Trainer::<T>::new(queue, folder.config, numbers, batch, adam))?;

        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let progress = ProgressBar::new(options.steps as u64).with_style(style);
        writeln!(table, "step\tloss")?;
        for step in 0..options.steps {
            trainer.step(queue, &Vec::from_iter((step * rows..=(step + 1) * rows).map(|at| text[at % text.len()])))?;
            let loss = trainer.loss(queue)?;
            ensure!(loss.is_finite(), "the loss is not finite in step {}: try a smaller --lr", step + 1);
            progress.suspend(|| writeln!(table, "{}\t{loss:.6}", step + 1))?;
            progress.inc(1);
        }
        progress.finish_and_clear();
        if let Some(to) = &options.save {
            let mut tensors = trainer.exact_parameters();
            files::write_weights(to, folder.config, |_| Ok(queue.read(tensors.next().expect("each has its state"))?))?;
        }
        Ok(trainer.model)
    }

    fn write_continuation<T: Real>(&self, model: &Model<T>, out: &mut impl Write) -> Result<()> {
        let Some(prompt) = &self.prompt else { return Ok(()) };
        let (mut stream, mut times) =
            (self.folder.tokenizer.decode_stream(prompt.clone(), DecodeOptions::default()), Vec::new());
        let mut decoder = Decoder::new(self.queue, model)?;
        decoder.generate(self.queue, prompt, self.options.tokens, |token| {
            times.push(self.started.elapsed().as_secs_f64());
            if Some(token) == self.folder.end {
                return Ok(false);
            }
            // A token may end in the middle of a character, which then comes with the next one.
            write!(out, "{}", stream.step(&[token]).map_err(|error| anyhow!(error))?.unwrap_or_default())?;
            out.flush()?;
            Ok(true)
        })?;
        writeln!(out)?;
        let is_sound = self.queue.read(decoder.logits())?.into_iter().all(f32::is_finite);
        ensure!(is_sound, "the model's numbers overflowed, so that text is not its own: try --precision f32");
        if let [first, .., last] = times[..] {
            let rate = (times.len() - 1) as f64 / (last - first);
            eprintln!("{}: the first token after {first:.2} s, then {rate:.1} tokens/s", self.queue.device().name());
        }
        Ok(())
    }
}
