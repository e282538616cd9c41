//! On a tiny generated model, against its definition in f64.

use std::collections::HashMap;
use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::files::{CONFIG, TOKENIZER, WEIGHTS};

/// Its tokens are the letters from a to z.
const TINY: Config = Config { vocabulary: 26, positions: 48, width: 16, inner: 64, heads: 2, blocks: 2, eps: 1e-5 };
const TEXT: &str = "thequickbrownfoxjumpsoverthelazydogandrunsaway";

/// By name, with a layer's matrix as `Linear` takes it.
type Tensors = HashMap<String, Vec<f64>>;

fn generated() -> (TempDir, Tensors) {
    let (folder, mut tensors, mut rng) = (TempDir::new().unwrap(), Tensors::new(), fastrand::Rng::with_seed(1));
    let config =
        json!({"model_type": "gpt2", "vocab_size": 26, "n_positions": 48, "n_embd": 16, "n_head": 2, "n_layer": 2});
    let vocabulary = HashMap::<char, u32>::from_iter(('a'..='z').zip(0..));
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "pre_tokenizer": bytes, "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    });
    fs::write(folder.path().join(CONFIG), config.to_string()).unwrap();
    fs::write(folder.path().join(TOKENIZER), tokenizer.to_string()).unwrap();
    files::write_weights(folder.path(), TINY, |tensor| {
        let numbers = Vec::from_iter((0..tensor.len()).map(|_| 2.0 * rng.f32() - 1.0));
        tensors.insert(tensor.name.clone(), numbers.iter().map(|&number| number.into()).collect());
        Ok(numbers)
    })
    .unwrap();
    (folder, tensors)
}

fn queues() -> [Queue; 2] {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    [Queue::host(), device]
}

fn output(queue: &Queue, folder: &Path, arguments: &[&str]) -> Result<String> {
    let options = Options::try_parse_from([&["gpt2", "--model", folder.to_str().unwrap()], arguments].concat())?;
    let mut out = Vec::new();
    run(queue, &options, &mut out)?;
    Ok(String::from_utf8(out)?)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn softmax(scores: Vec<f64>) -> Vec<f64> {
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.into_iter().map(|score| score.exp() / total).collect()
}

/// The probabilities of the letter after each one.
fn predictions(tensors: &Tensors, text: &[u8]) -> Vec<Vec<f64>> {
    let (width, size) = (TINY.width, TINY.width / TINY.heads);
    let layer = |name: &str| (&tensors[&format!("{name}.weight")], &tensors[&format!("{name}.bias")]);
    let linear = |name: &str, x: &[f64]| {
        Vec::from_iter(layer(name).0.chunks(x.len()).zip(layer(name).1).map(|(row, bias)| dot(row, x) + bias))
    };
    let norm = |name: &str, x: &[f64]| {
        let centred = Vec::from_iter(x.iter().map(|own| own - x.iter().sum::<f64>() / width as f64));
        let deviation = (dot(&centred, &centred) / width as f64 + f64::from(TINY.eps)).sqrt();
        Vec::from_iter((0..width).map(|at| centred[at] / deviation * layer(name).0[at] + layer(name).1[at]))
    };
    let add = |x: &[f64], y: &[f64]| Vec::from_iter(x.iter().zip(y).map(|(x, y)| x + y));
    let gelu = |x: f64| x / 2.0 * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh());
    let mut caches = vec![Vec::new(); TINY.blocks];
    let predict = |(letter, place): (&u8, &[f64])| {
        let mut x = add(&tensors["wte.weight"][usize::from(letter - b'a') * width..], place);
        for (block, cache) in caches.iter_mut().enumerate() {
            let name = |part: &str| format!("h.{block}.{part}");
            let own = linear(&name("attn.c_attn"), &norm(&name("ln_1"), &x));
            cache.push(own.clone());
            let attended = Vec::from_iter((0..width).map(|col| {
                let head = col / size * size;
                let score = |other: &Vec<f64>| dot(&own[head..][..size], &other[width + head..]) / (size as f64).sqrt();
                dot(
                    &softmax(cache.iter().map(score).collect()),
                    &Vec::from_iter(cache.iter().map(|other| other[2 * width + col])),
                )
            }));
            x = add(&x, &linear(&name("attn.c_proj"), &attended));
            let hidden = Vec::from_iter(linear(&name("mlp.c_fc"), &norm(&name("ln_2"), &x)).into_iter().map(gelu));
            x = add(&x, &linear(&name("mlp.c_proj"), &hidden));
        }
        softmax(tensors["wte.weight"].chunks(width).map(|row| dot(row, &norm("ln_f", &x))).collect())
    };
    text.iter().zip(tensors["wpe.weight"].chunks(width)).map(predict).collect()
}

/// Of the first step, on two sequences of 12 letters.
fn loss(tensors: &Tensors) -> f64 {
    let of_sequence = |start: usize| {
        let pairs = predictions(tensors, &TEXT.as_bytes()[start..][..12]).into_iter().zip(TEXT[start + 1..].bytes());
        pairs.map(|(chances, next)| -chances[usize::from(next - b'a')].ln()).sum::<f64>()
    };
    (of_sequence(0) + of_sequence(12)) / 24.0
}

#[test]
fn short_and_long_prompts_get_their_greedy_continuation() {
    let (folder, tensors) = generated();
    for prompt in [&TEXT[..3], &TEXT[..40]] {
        let mut text = prompt.as_bytes().to_vec();
        for _ in 0..8 {
            let chances = predictions(&tensors, &text).pop().unwrap();
            text.push((b'a'..=b'z').zip(chances).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0);
        }
        for queue in queues() {
            let printed = output(&queue, folder.path(), &["--prompt", prompt, "--tokens", "8"]).unwrap();
            assert_eq!(printed.trim_end().as_bytes(), &text[prompt.len()..], "{queue:?}");
        }
    }
}

/// Adam's first step moves each parameter by the learning rate, against the sign of its gradient.
#[test]
fn a_step_of_training_follows_the_slope_of_the_loss() {
    let (folder, tensors) = generated();
    let text = folder.path().join("text");
    fs::write(&text, format!("\u{feff}{TEXT}")).unwrap();
    let slope = |name: &str, at: usize| {
        let mut nudged = tensors.clone();
        nudged.get_mut(name).unwrap()[at] += 1e-6;
        (loss(&nudged) - loss(&tensors)) / 1e-6
    };
    let samples =
        tensors.iter().flat_map(|(name, numbers)| [1, numbers.len() / 5].map(|at| (name, at, slope(name, at))));
    let samples = Vec::from_iter(samples.filter(|(.., slope)| slope.abs() > 1e-4));
    assert!(samples.len() > 45, "{}", samples.len());
    for queue in queues() {
        let saved = TempDir::new().unwrap();
        let (text, to) = (text.to_str().unwrap(), saved.path().to_str().unwrap());
        let arguments = ["--train", text, "--steps", "1", "--context", "12", "--lr", "0.01", "--save", to];
        let table = output(&queue, folder.path(), &arguments).unwrap();
        let printed: f64 = table.strip_prefix("step\tloss\n1\t").unwrap().trim().parse().unwrap();
        assert!((printed - loss(&tensors)).abs() < 1e-4, "{queue:?}: {printed}");

        let mut tuned = HashMap::new();
        let keep = |numbers: &dyn Fn(&_) -> Result<_>| {
            Parameters::new(TINY, |tensor| anyhow::Ok(tuned.insert(tensor.name.clone(), numbers(&tensor)?)))
        };
        Folder::open(saved.path()).unwrap().with_weights(keep).unwrap();
        for &(name, at, slope) in &samples {
            let moved = f64::from(tuned[name][at]) - tensors[name][at];
            assert!(
                (moved + 0.01 * slope.signum()).abs() < 2e-4,
                "{queue:?}: {name}[{at}] moved by {moved} on a slope of {slope}"
            );
        }
        let refusal = output(&queue, folder.path(), &arguments).unwrap_err().to_string();
        assert!(refusal.contains("model.safetensors exists already"), "{refusal}");
    }
}

#[test]
fn halves_learn_a_text() {
    let (folder, _) = generated();
    let text = folder.path().join("text");
    fs::write(&text, "abcdefgh").unwrap();
    let training =
        ["--train", text.to_str().unwrap(), "--steps", "40", "--batch", "1", "--context", "16", "--lr", "0.02"];
    let arguments = [&training[..], &["--precision", "bf16", "--prompt", "abc", "--tokens", "9"]].concat();
    let printed = output(&Queue::host(), folder.path(), &arguments).unwrap();
    assert!(printed.ends_with("\ndefghabcd\n"), "{printed}");
}

#[test]
fn a_missing_cut_or_mismatched_file_is_named() {
    let refusal = |change: &dyn Fn(&Path), arguments: &[&str]| {
        let (folder, _) = generated();
        change(folder.path());
        let arguments = [&["--prompt", "abc"], arguments].concat();
        format!("{:#}", output(&Queue::host(), folder.path(), &arguments).unwrap_err())
    };
    for name in [CONFIG, WEIGHTS, TOKENIZER] {
        assert!(refusal(&|folder| fs::remove_file(folder.join(name)).unwrap(), &[]).contains(name));
        let cut = |folder: &Path| {
            let bytes = fs::read(folder.join(name)).unwrap();
            fs::write(folder.join(name), &bytes[..bytes.len() - 5]).unwrap();
        };
        assert!(refusal(&cut, &[]).contains(name));
    }
    for (old, new, words) in [
        ("\"n_layer\":2", "\"n_layer\":1", "config.json: it has more than 1 blocks"),
        ("\"n_layer\":2", "\"n_layer\":99999999999", "it has no tensor `h.2.ln_1.weight`"),
        ("\"n_embd\":16", "\"n_embd\":32", "`wte.weight` has the shape [26, 16], not [26, 32]"),
        ("\"n_head\":2", "\"n_head\":0", "0 heads do not divide a width of 16"),
        ("\"vocab_size\":26", "\"vocab_size\":25", "tokenizer.json has 26 tokens"),
        ("gpt2", "bert", "config.json: `model_type` is \"bert\""),
    ] {
        let edit = |folder: &Path| {
            fs::write(folder.join(CONFIG), fs::read_to_string(folder.join(CONFIG)).unwrap().replace(old, new)).unwrap();
        };
        assert!(refusal(&edit, &[]).contains(words), "{}", refusal(&edit, &[]));
    }
    assert!(refusal(&|_| (), &["--tokens", "46"]).contains("do not fit the model's 48 positions"));
    assert!(refusal(&|_| (), &["--train", "no such text"]).contains("cannot read no such text"));
}
