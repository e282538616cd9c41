//! Draws the Mandelbrot set, with `num_complex` in the kernel.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cl_runtime::prelude::*;
use clap::{Parser, value_parser};
use image::{ImageFormat, RgbImage};
use indicatif::{ProgressBar, ProgressIterator};
use num_complex::Complex64;

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// Iterations in one launch, at worst. A desktop's driver ends a kernel that runs for seconds.
const STEPS_PER_LAUNCH: usize = 1 << 30;

/// Draws a part of the Mandelbrot set. Set CL_DEVICE to choose the device.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    /// The picture to write: .png or .jpg
    #[arg(default_value = "mandelbrot.png")]
    output: PathBuf,
    /// In pixels
    #[arg(long, default_value_t = 1200, value_parser = value_parser!(u32).range(1..=32768))]
    width: u32,
    /// In pixels
    #[arg(long, default_value_t = 800, value_parser = value_parser!(u32).range(1..=32768))]
    height: u32,
    /// The real part of the centre
    #[arg(long, default_value_t = -0.6)]
    re: f64,
    /// The imaginary part of the centre
    #[arg(long, default_value_t = 0.0)]
    im: f64,
    /// The width of the picture in the complex plane
    #[arg(long, default_value_t = 3.6)]
    span: f64,
    /// A point that has not escaped by then is drawn black
    #[arg(long, default_value_t = 500, value_parser = value_parser!(u32).range(1..))]
    iterations: u32,
}

#[derive(Clone, Copy, ClType)]
struct Frame {
    top_left: Complex64,
    /// The distance between samples.
    step: f64,
    width: usize,
    iterations: u32,
}

/// How long the point takes to escape, smoothed between whole iterations.
#[cl_fn]
fn escape_time(c: Complex64, iterations: u32) -> Option<f32> {
    let mut z = c;
    for iteration in 0..iterations {
        if z.norm_sqr() > 1e4 {
            return Some((iteration as f32 + 4.0 - (z.norm_sqr() as f32).log2().log2()).max(0.0));
        }
        z = z * z + c;
    }
    None
}

#[cl_fn]
fn colour(time: f32) -> [f32; 3] {
    [0.0, 0.6, 1.0].map(|phase| 0.5 + 0.5 * (3.0 + 0.8 * time.sqrt() + phase).cos())
}

#[cl_kernel]
fn draw(pixel: &mut [u8; 3], frame: Frame, first_row: usize) {
    let (x, y) = (global_id(0) % frame.width, first_row + global_id(0) / frame.width);
    let mut sum = [0.0; 3];
    for sample in 0..SAMPLES * SAMPLES {
        let (right, down) = (x * SAMPLES + sample % SAMPLES, y * SAMPLES + sample / SAMPLES);
        let c = frame.top_left + Complex64::new(right as f64, -(down as f64)) * frame.step;
        if let Some(time) = escape_time(c, frame.iterations) {
            sum.iter_mut().zip(colour(time)).for_each(|(total, part)| *total += part);
        }
    }
    *pixel = sum.map(|total| (total * 255.0 / (SAMPLES * SAMPLES) as f32).round() as u8);
}

fn render(queue: &Queue, options: &Options) -> Result<RgbImage> {
    let &Options { re, im, span, iterations, .. } = options;
    ensure!(re.is_finite() && im.is_finite(), "the centre must be finite");
    ensure!(span.is_finite() && span > 0.0, "--span is {span}, but must be finite and above 0");
    let (width, height) = (options.width as usize, options.height as usize);
    let step = span / (width * SAMPLES) as f64;
    let [left, up] = [width, height].map(|side| (side * SAMPLES - 1) as f64 / 2.0 * step);
    let frame = Frame { top_left: Complex64::new(re - left, im + up), step, width, iterations };

    let mut picture = RgbImage::new(options.width, options.height);
    let rows = (STEPS_PER_LAUNCH / (width * SAMPLES * SAMPLES * iterations as usize)).clamp(1, 256);
    let bands = picture.as_chunks_mut().0.chunks_mut(rows * width);
    let progress = ProgressBar::new(bands.len() as u64);
    for (index, band) in bands.enumerate().progress_with(progress) {
        let mut pixels = queue.zeros(band.len())?;
        draw.launch(queue, &mut pixels, frame, index * rows)?;
        queue.read_into(&pixels, band)?;
    }
    Ok(picture)
}

fn main() -> Result<()> {
    let options = Options::parse();
    let path = options.output.display();
    let format = ImageFormat::from_path(&options.output).ok().filter(ImageFormat::writing_enabled);
    let format = format.with_context(|| format!("{path} must end in .png or .jpg"))?;
    let queue = Queue::auto()?;
    render(&queue, &options)?
        .save_with_format(&options.output, format)
        .with_context(|| format!("cannot write {path}"))?;
    println!("Drew {path} on {}.", queue.device().name());
    Ok(())
}

#[test]
fn the_set_is_black_and_symmetric_and_as_the_host_draws_it() {
    let options =
        Options::parse_from("mandelbrot --width 45 --height 301 --re -0.5 --span 0.45 --iterations 40".split(' '));
    let device = Queue::auto().unwrap();
    assert!(!device.is_host());
    let [picture, on_host] = [device, Queue::host()].map(|queue| render(&queue, &options).unwrap());
    assert_eq!((picture[(22, 150)].0, picture[(22, 0)].0 == [0; 3]), ([0; 3], false));
    for other in [on_host, image::imageops::flip_vertical(&picture)] {
        assert!(picture.iter().zip(other.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
    assert!(render(&Queue::host(), &Options { span: 0.0, ..options }).unwrap_err().to_string().contains("--span is 0"));
}
