use std::fmt::Debug;

use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

/// `name(argument: Type in inputs) -> Output { body }` is a test that all agree on the body's value for each input,
/// or on its panic. `== value` after it also pins the value for the first. Inputs come from a buffer, so that no
/// compiler folds them.
macro_rules! cases {
    ($($(#[$attribute:meta])* $name:ident($argument:tt: $input:ty, in $inputs:expr) -> $output:ty $body:block $(== $expected:expr;)?)*) => {$(
        #[test]
        fn $name() {
            #[cl_fn]
            $(#[$attribute])*
            fn body($argument: $input) -> $output $body

            // The same emitter runs, but as machine code. That shortens the build of these tests.
            #[cl_kernel(link_late)]
            fn case(input: &$input, output: &mut $output) {
                *output = body(*input);
            }

            let inputs: &[$input] = &$inputs;
            $(assert_eq!(body(inputs[0]), $expected);)?
            $crate::harness::agree(inputs, body, case);
        }
    )*};
}

type Kernel<I, O> = fn(&Queue, &Buffer<I>, &mut Buffer<O>) -> Result<()>;

/// Outputs are compared as text, in which all NaNs are equal and the two zeros are not.
pub fn agree<I: Element + Debug, O: Element + Debug>(inputs: &[I], plain: fn(I) -> O, kernel: Kernel<I, O>) {
    let run = |queue: &Queue, inputs: &[I]| {
        let mut outputs = queue.zeros(inputs.len())?;
        kernel(queue, &queue.upload(inputs)?, &mut outputs)?;
        queue.read(&outputs)
    };
    let [host, device] = crate::common::queues();
    // An interpreter gets a sample. The step is odd, so that it meets both sides of the `pairs`.
    let step = if device.device().name().contains("Oclgrind") { inputs.len().div_ceil(14) | 1 } else { 1 };
    let (sound, panicking): (Vec<I>, Vec<I>) =
        inputs.iter().step_by(step).partition(|&&input| run(&host, &[input]).is_ok());
    for queue in [&host, &device] {
        for (&input, output) in sound.iter().zip(run(queue, &sound).unwrap()) {
            assert_eq!(format!("{output:?}"), format!("{:?}", plain(input)), "for {input:?} on {queue:?}");
        }
    }
    for input in panicking {
        let outcome = run(&device, &[input]);
        assert!(
            matches!(outcome, Err(Error::Fault(_))),
            "{input:?} panics in Rust, but gave {outcome:?} on {device:?}"
        );
    }
}

/// Every pair of the values.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}
