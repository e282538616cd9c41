//! A model's folder, as the Hugging Face hub publishes it. Each error names its file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Tokenizer};

use crate::model::{Config, Parameters, Tensor};

pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";
/// A model may have up to so many tokens that its tokenizer lacks, to round its tables up.
const MOST_PADDING: usize = 127;

/// The text without the byte order mark and the carriage returns that some editors add.
pub fn read_text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| cannot("read", path))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

/// What config.json says.
#[derive(Deserialize)]
struct Settings {
    model_type: String,
    vocab_size: usize,
    n_positions: usize,
    n_embd: usize,
    n_inner: Option<usize>,
    n_head: usize,
    n_layer: usize,
    layer_norm_epsilon: Option<f32>,
    eos_token_id: Option<u32>,
    activation_function: Option<String>,
    tie_word_embeddings: Option<bool>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
}

impl Settings {
    fn config(&self) -> Result<Config> {
        ensure!(self.model_type == "gpt2", "`model_type` is {:?}, not \"gpt2\"", self.model_type);
        let activation = self.activation_function.as_deref().unwrap_or("gelu_new");
        let is_gelu = ["gelu_new", "gelu_pytorch_tanh"].contains(&activation);
        ensure!(is_gelu, "`activation_function` is {activation:?}, not \"gelu_new\"");
        for (name, value, usual) in [
            ("tie_word_embeddings", self.tie_word_embeddings, true),
            ("scale_attn_weights", self.scale_attn_weights, true),
            ("scale_attn_by_inverse_layer_idx", self.scale_attn_by_inverse_layer_idx, false),
        ] {
            ensure!(value != Some(!usual), "`{name}` must be {usual}, as in GPT-2");
        }
        let (width, heads, inner) = (self.n_embd, self.n_head, self.n_inner.unwrap_or(self.n_embd.saturating_mul(4)));
        let sizes =
            [("vocab_size", self.vocab_size), ("n_positions", self.n_positions), ("n_embd", width), ("n_inner", inner)];
        for (name, size) in sizes {
            ensure!(size > 0, "`{name}` is 0");
        }
        ensure!(width.is_multiple_of(heads), "{heads} heads do not divide a width of {width}");
        let (vocabulary, positions, eps) = (self.vocab_size, self.n_positions, self.layer_norm_epsilon.unwrap_or(1e-5));
        Ok(Config { vocabulary, positions, width, inner, heads, blocks: self.n_layer, eps })
    }
}

pub struct Folder {
    path: PathBuf,
    pub config: Config,
    /// The token that ends a text.
    pub end: Option<u32>,
    pub tokenizer: Tokenizer,
}

impl Folder {
    /// Reads the two small files.
    pub fn open(path: &Path) -> Result<Self> {
        let (config_path, tokenizer_path) = (path.join(CONFIG), path.join(TOKENIZER));
        let settings: Settings =
            serde_json::from_str(&read_text(&config_path)?).with_context(|| cannot("read", &config_path))?;
        let config = settings.config().with_context(|| cannot("use", &config_path))?;
        let tokenizer = tokenizers::from_str(&read_text(&tokenizer_path)?)
            .map_err(|error| anyhow!(error).context(cannot("read", &tokenizer_path)))?;
        let tokens = tokenizer.get_vocab_size(true);
        ensure!(
            (tokens..=tokens + MOST_PADDING).contains(&config.vocabulary),
            "{} has {tokens} tokens, but {} says {}",
            tokenizer_path.display(),
            config_path.display(),
            config.vocabulary
        );
        Ok(Self { path: path.into(), config, end: settings.eos_token_id, tokenizer })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let encodings =
            self.tokenizer.encode(text, &EncodeOptions::default()).wait().map_err(|error| anyhow!(error))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).copied().collect())
    }

    /// Reads and checks the weights, and gives `load` a function that returns each tensor's numbers.
    pub fn with_weights<R>(&self, load: impl FnOnce(&dyn Fn(&Tensor) -> Result<Vec<f32>>) -> Result<R>) -> Result<R> {
        let path = self.path.join(WEIGHTS);
        let bytes = fs::read(&path).with_context(|| cannot("read", &path))?;
        let file = SafeTensors::deserialize(&bytes).with_context(|| format!("{} is cut or damaged", path.display()))?;
        let mismatch = || format!("{} does not match {}", path.display(), self.path.join(CONFIG).display());
        Parameters::new(self.config, |tensor| find_with_shape(&file, &tensor)).with_context(mismatch)?;
        if find(&file, &format!("h.{}.ln_1.weight", self.config.blocks)).is_some() {
            return Err(anyhow!("it has more than {} blocks", self.config.blocks).context(mismatch()));
        }
        load(&|tensor| numbers(&find_with_shape(&file, tensor)?, tensor).with_context(|| cannot("use", &path)))
    }

    /// Makes `to` a folder for another model of this kind. It must not hold one yet.
    pub fn prepare_copy(&self, to: &Path) -> Result<()> {
        ensure!(!to.join(WEIGHTS).exists(), "{} exists already: choose another folder", to.join(WEIGHTS).display());
        fs::create_dir_all(to).with_context(|| cannot("make", to))?;
        [CONFIG, TOKENIZER].into_iter().try_for_each(|name| {
            fs::write(to.join(name), read_text(&self.path.join(name))?).with_context(|| cannot("write", &to.join(name)))
        })
    }
}

/// A file has the names of the model with its head, or those of the bare one.
fn find<'a>(file: &SafeTensors<'a>, name: &str) -> Option<TensorView<'a>> {
    file.tensor(&format!("transformer.{name}")).or_else(|_| file.tensor(name)).ok()
}

fn find_with_shape<'a>(file: &SafeTensors<'a>, Tensor { name, shape, .. }: &Tensor) -> Result<TensorView<'a>> {
    let found = find(file, name).with_context(|| format!("it has no tensor `{name}`"))?;
    ensure!(found.shape() == shape, "`{name}` has the shape {:?}, not {shape:?}", found.shape());
    Ok(found)
}

fn numbers(found: &TensorView, tensor: &Tensor) -> Result<Vec<f32>> {
    let (words, pairs) = (found.data().as_chunks().0.iter(), found.data().as_chunks().0.iter());
    let numbers = match found.dtype() {
        Dtype::F32 => Vec::from_iter(words.map(|bytes| f32::from_le_bytes(*bytes))),
        Dtype::F16 => Vec::from_iter(pairs.map(|bytes| f16::from_le_bytes(*bytes).to_f32())),
        Dtype::BF16 => Vec::from_iter(pairs.map(|bytes| bf16::from_le_bytes(*bytes).to_f32())),
        other => bail!("`{}` holds {other}, not F32, F16 or BF16", tensor.name),
    };
    ensure!(numbers.iter().all(|number| number.is_finite()), "`{}` holds a number that is not finite", tensor.name);
    Ok(if tensor.is_transposed { transposed(&numbers, tensor.shape[0]) } else { numbers })
}

fn transposed(matrix: &[f32], rows: usize) -> Vec<f32> {
    // A band of rows at a time, so that both sides use whole cache lines.
    const BAND: usize = 16;
    let (cols, mut result) = (matrix.len() / rows, vec![0.0; matrix.len()]);
    for (band, lines) in matrix.chunks(BAND * cols).enumerate() {
        for col in 0..cols {
            for (row, line) in lines.chunks_exact(cols).enumerate() {
                result[col * rows + band * BAND + row] = line[col];
            }
        }
    }
    result
}

/// Writes the tensors that `numbers` gives, as for `Model::new`, in `f32`.
pub fn write_weights(
    folder: &Path,
    config: Config,
    mut numbers: impl FnMut(&Tensor) -> Result<Vec<f32>>,
) -> Result<()> {
    let mut tensors = Vec::new();
    Parameters::new(config, |tensor| {
        let own = numbers(&tensor)?;
        let stored = if tensor.is_transposed { transposed(&own, tensor.shape[1]) } else { own };
        tensors.push((tensor, stored));
        anyhow::Ok(())
    })?;
    let views = tensors.iter().map(|(Tensor { name, shape, .. }, stored)| {
        Ok((format!("transformer.{name}"), TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(stored))?))
    });
    let (views, path) = (views.collect::<Result<Vec<_>>>()?, folder.join(WEIGHTS));
    let format = [("format".into(), "pt".into())].into();
    safetensors::serialize_to_file(views, Some(format), &path).with_context(|| cannot("write", &path))
}
