//! All that another program needs to repeat a run: arrays of little-endian numbers, and `run.json`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cl_runtime::prelude::*;
use serde_json::{Value, json};

use crate::data::Samples;
use crate::network::Network;

const FORMAT: u32 = 1;

pub struct Record<'a> {
    folder: &'a Path,
    settings: Value,
    order: Vec<u32>,
    losses: Vec<f64>,
}

impl<'a> Record<'a> {
    pub fn start(queue: &Queue, folder: &'a Path, samples: &Samples, network: &Network, lr: f64) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let settings = json!({ "format": FORMAT, "widths": network.widths, "batch": network.batch, "lr": lr });
        let record = Self { folder, settings, order: Vec::new(), losses: Vec::new() };
        record.write("features.f32", &samples.features)?;
        record.write("labels.u32", &samples.labels)?;
        record.write("params.f32", &queue.read(&network.params)?)?;
        Ok(record)
    }

    pub fn add_epoch(&mut self, order: &[u32], losses: impl Iterator<Item = f64>) {
        self.order.extend(order);
        self.losses.extend(losses);
    }

    pub fn finish(mut self) -> Result<()> {
        self.write("order.u32", &self.order)?;
        self.settings["losses"] = json!(self.losses);
        self.write("run.json", self.settings.to_string().as_bytes())
    }

    fn write<T: Element>(&self, name: &str, numbers: &[T]) -> Result<()> {
        let path = self.folder.join(name);
        fs::write(&path, as_bytes(numbers)).with_context(|| format!("cannot write {}", path.display()))
    }
}
