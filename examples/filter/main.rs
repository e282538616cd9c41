//! Blurs a picture or finds its edges, with tiles in local memory.

mod kernels;
mod picture;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cl_runtime::prelude::*;
use clap::{Parser, Subcommand};
use image::{ColorType, DynamicImage, ImageBuffer, ImageFormat, Rgba};
use indicatif::{ProgressBar, ProgressIterator};
use kernels::{MOST_RADIUS, Pixel};
use picture::Picture;

/// The device gets so many pixels at a time, so the picture need not fit its memory.
const BAND_PIXELS: usize = 1 << 22;

/// Filters a PNG or JPEG picture. Set CL_DEVICE to choose the device.
#[derive(Parser)]
struct Options {
    /// The picture to read
    input: PathBuf,
    /// The picture to write: .png or .jpg
    output: PathBuf,
    #[command(subcommand)]
    filter: Filter,
}

#[derive(Clone, Copy, Subcommand)]
enum Filter {
    /// Gaussian blur
    Blur {
        /// The standard deviation in pixels, up to 32
        #[arg(long, default_value_t = 2.0, allow_negative_numbers = true)]
        sigma: f32,
    },
    /// Sobel's edges, white on black
    Edges,
}

fn main() -> Result<()> {
    let options = Options::parse();
    run(&Queue::auto()?, &options)
}

fn run(queue: &Queue, Options { input, output, filter }: &Options) -> Result<()> {
    let format = ImageFormat::from_path(output).ok().filter(ImageFormat::writing_enabled);
    let format = format.with_context(|| format!("{} must end in .png or .jpg", output.display()))?;
    let radius = filter.radius()?;
    let Picture { image, profile } =
        Picture::open(input).with_context(|| format!("cannot read {}", input.display()))?;
    let (width, height, colours) = (image.width(), image.height(), image.color());

    let pixels = image.into_rgba16();
    let rows = (BAND_PIXELS / width as usize).max(radius);
    let filtered = filter.apply(queue, pixels.as_chunks().0, width as usize, rows)?.into_flattened();
    let image =
        DynamicImage::from(ImageBuffer::<Rgba<u16>, _>::from_raw(width, height, filtered).context("a size is wrong")?);
    let picture = match filter {
        Filter::Blur { .. } => Picture { image: with_colours(image, colours), profile },
        Filter::Edges => Picture { image: image.into_luma8().into(), profile: None },
    };
    picture.save(output, format).with_context(|| format!("cannot write {}", output.display()))?;
    println!("Wrote {}, {width} x {height}, on {}.", output.display(), queue.device().name());
    Ok(())
}

fn with_colours(image: DynamicImage, colours: ColorType) -> DynamicImage {
    match colours {
        ColorType::L8 => image.into_luma8().into(),
        ColorType::L16 => image.into_luma16().into(),
        ColorType::La8 => image.into_luma_alpha8().into(),
        ColorType::La16 => image.into_luma_alpha16().into(),
        ColorType::Rgb8 => image.into_rgb8().into(),
        ColorType::Rgb16 => image.into_rgb16().into(),
        ColorType::Rgba8 => image.into_rgba8().into(),
        _ => image,
    }
}

impl Filter {
    /// How far a pixel reaches.
    fn radius(self) -> Result<usize> {
        let Self::Blur { sigma } = self else { return Ok(1) };
        let most = MOST_RADIUS / 3;
        ensure!(sigma > 0.0 && sigma <= most as f32, "--sigma is {sigma}, but must be above 0 and at most {most}");
        Ok((3.0 * sigma).ceil() as usize)
    }

    /// In bands of so many `rows`, each with the rows around it that reach into it.
    fn apply(self, queue: &Queue, pixels: &[Pixel], width: usize, rows: usize) -> Result<Vec<Pixel>> {
        let (mut result, margin) = (vec![[0; 4]; pixels.len()], self.radius()? * width);
        let bands = result.chunks_mut(rows * width);
        let progress = ProgressBar::new(bands.len() as u64);
        for (index, band) in bands.enumerate().progress_with(progress) {
            let start = index * rows * width;
            let (first, end) = (start.saturating_sub(margin), pixels.len().min(start + band.len() + margin));
            let filtered = self.on_device(queue, queue.upload(&pixels[first..end])?, width)?;
            queue.read_into(&*filtered.view(start - first..start - first + band.len())?, band)?;
        }
        Ok(result)
    }

    fn on_device(self, queue: &Queue, pixels: Buffer<Pixel>, width: usize) -> Result<Buffer<Pixel>> {
        let (len, height, mut result) = (pixels.len(), pixels.len() / width, queue.zeros(pixels.len())?);
        match self {
            Self::Edges => kernels::edges.launch(queue, &pixels, &mut result, width, height)?,
            Self::Blur { sigma } => {
                let weights = queue.upload(&gaussian(sigma, self.radius()?))?;
                let (mut upright, mut turned) = (queue.zeros(len)?, queue.zeros(len)?);
                kernels::to_light.launch(queue, &mut upright, &pixels)?;
                kernels::blur_rows.launch(queue, &upright, &mut turned, width, height, &weights)?;
                kernels::blur_rows.launch(queue, &turned, &mut upright, height, width, &weights)?;
                kernels::to_pixels.launch(queue, &mut result, &upright)?;
            }
        }
        Ok(result)
    }
}

fn gaussian(sigma: f32, radius: usize) -> Vec<f32> {
    let weights = (0..=2 * radius).map(|at| (-0.5 * (at.abs_diff(radius) as f32 / sigma).powi(2)).exp());
    let total: f32 = weights.clone().sum();
    weights.map(|weight| weight / total).collect()
}
