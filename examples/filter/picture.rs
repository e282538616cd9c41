//! Reading and writing picture files.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

/// A small file can claim any size. The largest allowed takes about 24 GiB of memory.
const MOST_PIXELS: u64 = 1 << 30;
const JPEG_QUALITY: u8 = 92;

pub struct Picture {
    pub image: DynamicImage,
    /// The ICC profile, which says what the numbers look like.
    pub profile: Option<Vec<u8>>,
}

impl Picture {
    /// The format goes by the contents, and a camera's picture is turned upright.
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = ImageReader::open(path)?.with_guessed_format()?;
        reader.no_limits();
        let mut decoder = reader.into_decoder().context("it is no PNG or JPEG")?;
        let (width, height) = decoder.dimensions();
        ensure!(u64::from(width) * u64::from(height) <= MOST_PIXELS, "it is {width} x {height}, over 2^30 pixels");
        let (orientation, profile) = (decoder.orientation()?, decoder.icc_profile()?);
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Self { image, profile })
    }

    /// The file is written only once the picture is encoded, so that a refusal leaves an older one as it was.
    pub fn save(self, path: &Path, format: ImageFormat) -> Result<()> {
        let mut bytes = Cursor::new(Vec::new());
        match format {
            ImageFormat::Jpeg => self.encode(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)),
            _ => self.encode(PngEncoder::new(&mut bytes)),
        }?;
        Ok(fs::write(path, bytes.into_inner())?)
    }

    fn encode(self, mut encoder: impl ImageEncoder) -> Result<()> {
        self.profile.map(|profile| encoder.set_icc_profile(profile)).transpose()?;
        Ok(self.image.write_with_encoder(encoder)?)
    }
}
